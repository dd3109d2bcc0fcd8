"""scikit-learn's logistic regression with a stated ridge, in whichever spelling its version takes."""

import numpy as np
from sklearn.linear_model import LogisticRegression


def peer_logistic(ridge=0.0, **options):
    if "alpha" in LogisticRegression().get_params():
        return LogisticRegression(alpha=ridge, **options)
    return LogisticRegression(C=1 / ridge if ridge else np.inf, **options)
