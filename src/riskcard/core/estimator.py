"""The scikit-learn face that every method shares."""

from dataclasses import dataclass
from typing import Any, Self

from sklearn.base import BaseEstimator, ClassifierMixin

from riskcard.core.learner import Learner


@dataclass(repr=False, eq=False, kw_only=True)
class Classifier(ClassifierMixin, BaseEstimator, Learner):
    """The base of every estimator. It takes a table as it is, with text columns and blanks.

    Subclasses are dataclasses and write `_fit`.

    Parameters
    ----------
    event : label, optional
        The class whose probability is the risk. Defaults to 1, true or yes.
    costs : dict or matrix, optional
        {"missed": …, "false_alarm": …}, or a [true class, decided class] matrix. `predict` decides for the
        class of least expected cost. By default all errors cost the same.
    threshold : float, optional
        The risk from which `predict` decides for the event. Overrides `costs`. With neither, it is 0.5.
    base_rate : float, optional
        The event's share among real clients, where the training rows have another.
    codes : dict, optional
        Each input's special codes, such as {"score": [-9, -8]}, or [] for none. By default, those that stand
        apart from its values. In a card each has a value of its own; other methods take them as blank.
    n_jobs : int, optional
        The most threads to use on a large table. Defaults to one for each core.

    Attributes
    ----------
    classes_ : array
        The outcome's classes, sorted.
    n_features_in_ : int
    feature_names_in_ : array of str
        Only where the columns had names.
    notes_ : list of Note
        What to know about the fit, such as the columns left out.
    """

    def __sklearn_clone__(self) -> Self:
        """scikit-learn fits clones to folds, so a clone cannot expect to see every client."""
        clone = super().__sklearn_clone__()
        clone._is_clone = True
        clone._cases_before = (
            self.fitted_.class_weights.sum() if "fitted_" in vars(self) else self._cases_before
        )
        return clone

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.classifier_tags.multi_class = not self.two_classes_only
        return tags
