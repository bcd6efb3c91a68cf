"""Bayes' theorem: for a test, for two or more hypotheses, and for a 2×2 study."""
