"""`Logistic` and `ALRM`, which code their inputs alike."""
