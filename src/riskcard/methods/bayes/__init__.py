"""Bayes classifiers: Gaussian, and naive."""
