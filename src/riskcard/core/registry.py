"""Every method by its `--method` name, found without importing any of them."""

from dataclasses import dataclass
from importlib import import_module
from typing import Any

from riskcard.errors import unknown


@dataclass(frozen=True)
class Method:
    title: str
    class_name: str
    module: str
    fitted_name: str
    fitted_module: str
    light: tuple[str, str] | None = None  # a module and class that fit as it does, without scikit-learn

    def learner(self) -> Any:
        """The class that whole jobs fit."""
        return (
            self.estimator() if self.light is None else getattr(import_module(self.light[0]), self.light[1])
        )

    def estimator(self) -> Any:
        """The scikit-learn estimator class."""
        return getattr(import_module(self.module), self.class_name)

    def predictor(self) -> Any:
        """The dataclass that holds what the method learnt."""
        return getattr(import_module(self.fitted_module), self.fitted_name)


def _method(title: str, estimator: str, fitted: str, light: str = "") -> Method:
    module, class_name = f"riskcard.methods.{estimator}".split(":")
    fitted_module, fitted_name = f"riskcard.methods.{fitted}".split(":")
    light_module, _, light_name = f"riskcard.methods.{light}".partition(":")
    return Method(
        title, class_name, module, fitted_name, fitted_module, (light_module, light_name) if light else None
    )


METHODS = {
    "risk": _method(
        "Risk model", "risk.estimator:RiskModel", "risk.fitted:RiskFit", "risk.learner:RiskLearner"
    ),
    "points": _method("Points card", "points.estimator:PointsModel", "points.fitted:PointsFit"),
    "alrm": _method(
        "Adaptive logistic regression", "linear.alrm.estimator:ALRM", "linear.alrm.fitted:ALRMFit"
    ),
    "logistic": _method(
        "Logistic regression", "linear.logistic.estimator:Logistic", "linear.logistic.fitted:LogisticFit"
    ),
    "gaussian-bayes": _method("Gaussian Bayes", "bayes.gaussian:GaussianBayes", "bayes.gaussian:GaussianFit"),
    "naive-bayes": _method("Naive Bayes", "bayes.naive:NaiveBayes", "bayes.naive:NaiveFit"),
    "cart": _method("CART", "trees.cart.estimator:CART", "trees.cart.fitted:CARTFit"),
    "c45": _method("C4.5", "trees.c45.estimator:C45", "trees.c45.fitted:C45Fit"),
    "chaid": _method("CHAID", "trees.chaid.estimator:CHAID", "trees.chaid.fitted:CHAIDFit"),
    "knn": _method("Nearest neighbours", "knn.estimator:KNN", "knn.fitted:KNNFit"),
    "svm": _method("Support vector machine", "svm.estimator:SVM", "svm.fitted:SVMFit"),
    "bagging": _method("Bagging", "trees.ensembles.forest:Bagging", "trees.ensembles.fitted:ForestFit"),
    "forest": _method(
        "Random forest", "trees.ensembles.forest:RandomForest", "trees.ensembles.fitted:ForestFit"
    ),
    "adaboost": _method("AdaBoost", "trees.ensembles.adaboost:AdaBoost", "trees.ensembles.fitted:BoostFit"),
}

# Of inputs and levels, for the methods whose model file grows with the square of that number.
MOST_INPUTS = {"risk": 2_500, "points": 2_500}


def find_method(name: str) -> Method:
    if (method := METHODS.get(name.strip().lower())) is None:
        raise unknown("method", name, METHODS)
    return method
