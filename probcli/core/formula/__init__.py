"""A formula as a tree: how it is parsed, written, simplified and differentiated."""
