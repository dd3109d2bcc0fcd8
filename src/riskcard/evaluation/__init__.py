"""Validation, comparison of methods and drift."""
