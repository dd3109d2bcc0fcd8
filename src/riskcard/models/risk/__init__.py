"""`RiskModel`, the default: a Bayesian card that learns from outcomes and from experts."""
