"""Events and variables that are known only through facts about them."""
