"""`Logistic`: logistic regression as a statistics package gives it, on a raw table."""
