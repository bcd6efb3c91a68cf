"""The kinds of distribution that a variable can have."""
