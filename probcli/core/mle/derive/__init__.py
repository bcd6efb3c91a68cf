"""Estimators as formulas: derived with no data, by the method of moments, and their means and variances."""
