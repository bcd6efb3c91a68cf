"""A joint table of discrete variables, and what follows from it."""
