"""Classifiers that are Bayes' theorem with fitted likelihoods: naive Bayes, and linear discriminant analysis."""
