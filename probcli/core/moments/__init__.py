"""Expectation, variance and their relatives, of a random variable or of data."""
