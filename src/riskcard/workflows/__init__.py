"""Whole jobs: a study, scoring, a review, a comparison, an interview."""
