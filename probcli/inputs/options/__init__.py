"""The values of options, and of arguments in Python."""
