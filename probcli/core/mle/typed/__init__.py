"""A law as `calc` writes it, with letters for what is unknown, made into a family that can be fitted."""
