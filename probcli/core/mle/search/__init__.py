"""The maximum of a likelihood whose shape no family vouches for: a typed model's, or one in a whole number."""
