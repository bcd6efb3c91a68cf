"""Probabilities from counts, with some held back for what was never seen."""
