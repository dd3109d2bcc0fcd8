"""Every method by its `--method` name, found without importing any of them."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from riskcard.errors import unknown

_PACKAGE = "riskcard.methods."


@dataclass(frozen=True)
class Method:
    """Each class is given as module:name, within `riskcard.methods`."""

    title: str
    _estimator: str
    _predictor: str
    _learner: str | None = None  # fits as the estimator does, without scikit-learn

    @property
    def module(self) -> str:
        return _PACKAGE + self._estimator.partition(":")[0]

    @property
    def class_name(self) -> str:
        return self._estimator.partition(":")[2]

    def learner(self) -> Any:
        """The class that whole jobs fit."""
        return resolve_name(_PACKAGE + (self._learner or self._estimator))

    def estimator(self) -> Any:
        """The scikit-learn estimator class."""
        return resolve_name(_PACKAGE + self._estimator)

    def predictor(self) -> Any:
        """The dataclass that holds what the method learnt."""
        return resolve_name(_PACKAGE + self._predictor)


METHODS = {
    "risk": Method(
        "Risk model", "risk.estimator:RiskModel", "risk.fitted:RiskFit", "risk.learner:RiskLearner"
    ),
    "points": Method(
        "Points card",
        "points.estimator:PointsModel",
        "points.fitted:PointsFit",
        "points.learner:PointsLearner",
    ),
    "alrm": Method(
        "Adaptive logistic regression", "linear.alrm.estimator:ALRM", "linear.alrm.fitted:ALRMFit"
    ),
    "logistic": Method(
        "Logistic regression", "linear.logistic.estimator:Logistic", "linear.logistic.fitted:LogisticFit"
    ),
    "gaussian-bayes": Method("Gaussian Bayes", "bayes.gaussian:GaussianBayes", "bayes.gaussian:GaussianFit"),
    "naive-bayes": Method("Naive Bayes", "bayes.naive:NaiveBayes", "bayes.naive:NaiveFit"),
    "cart": Method("CART", "trees.cart.estimator:CART", "trees.cart.fitted:CARTFit"),
    "c45": Method("C4.5", "trees.c45.estimator:C45", "trees.c45.fitted:C45Fit"),
    "chaid": Method("CHAID", "trees.chaid.estimator:CHAID", "trees.chaid.fitted:CHAIDFit"),
    "knn": Method("Nearest neighbours", "knn.estimator:KNN", "knn.fitted:KNNFit"),
    "svm": Method("Support vector machine", "svm.estimator:SVM", "svm.fitted:SVMFit"),
    "bagging": Method("Bagging", "trees.ensembles.forest:Bagging", "trees.ensembles.fitted:ForestFit"),
    "forest": Method(
        "Random forest", "trees.ensembles.forest:RandomForest", "trees.ensembles.fitted:ForestFit"
    ),
    "adaboost": Method("AdaBoost", "trees.ensembles.adaboost:AdaBoost", "trees.ensembles.fitted:BoostFit"),
}

# Of inputs and levels, for the methods whose model file grows with the square of that number.
MOST_INPUTS = {"risk": 2_500, "points": 2_500}


def find_method(name: str) -> Method:
    if (method := METHODS.get(name.strip().lower())) is None:
        raise unknown("method", name, METHODS)
    return method
