"""Whole jobs, from a file and a spec to a fitted, validated and scored portfolio."""
