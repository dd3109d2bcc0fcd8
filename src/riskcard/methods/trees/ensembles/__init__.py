"""Bagging, random forests and AdaBoost."""
