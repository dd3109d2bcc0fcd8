"""`RiskModel`, the default: a Bayesian card that learns from outcomes and from experts.

Numbers in brackets are the equations of docs/method.md. `fitting` runs the stages in that page's order.
"""
