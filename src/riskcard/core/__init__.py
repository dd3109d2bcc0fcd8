"""What every method shares: the estimator base, the fitted model, the card and the registry."""
