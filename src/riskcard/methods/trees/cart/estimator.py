"""CART: binary splits, surrogates for blanks, and cost-complexity pruning."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from riskcard.core.class_priors import class_priors
from riskcard.core.folds import assign_folds, generator
from riskcard.core.training import Training
from riskcard.methods.trees.cart.fitted import CARTFit, Split, Subtree
from riskcard.methods.trees.cart.pruning import Sequence
from riskcard.methods.trees.estimator import ReadableClassifier
from riskcard.methods.trees.flat import smoothed, totals
from riskcard.methods.trees.questions import Questions
from riskcard.methods.trees.records import COMPETITOR, PRIMARY, TIE, Grown, GrowthRules, Work
from riskcard.methods.trees.sorting import sort_rows
from riskcard.methods.trees.splitting.binary_tree import grow
from riskcard.methods.trees.splitting.grower import Grower
from riskcard.numerics.arrays import Floats

_USUAL_CP = 0.01
_USUAL_SMOOTHING = 10.0
_MOST_EXHAUSTIVE_LEVELS = 14


@dataclass(repr=False, eq=False)
class CART(ReadableClassifier):
    """A classification tree, grown and pruned as R's rpart does it.

    Parameters
    ----------
    criterion : {"gini", "entropy"}, default "gini"
    min_split : float, default 20
        The fewest rows in a node that may be split.
    min_leaf : float, optional
        The fewest rows in a leaf. Defaults to a third of `min_split`.
    cp : float or "cv", optional
        A split must save this share of the root's loss; "cv" finds it by cross-validation. Defaults to 0.01.
    surrogates, competitors : int, default 5 and 4
        How many of each to keep for a split. Blanks follow the surrogates.
    max_depth : int, optional
        The most splits from the root to a leaf. By default there is no limit.
    categories : {"subset", "single"}, default "subset"
        "subset" parts the levels freely; "single" sets one level against the rest.
    priors : list of float, optional
        The classes' shares in the population, in the order of `classes_`. Defaults to those in the sample.
    smoothing : float, optional
        Rows, in the proportions of the priors, added to each leaf. Defaults to 10, but to 0 where `cp` is a
        number, so that the probabilities are then rpart's.
    ties : {"data", "first"}, default "data"
        Between equal splits, "data" chooses whatever the order of the columns; "first" takes the leftmost.
    folds : int, default 10
        For `cp="cv"`. A client's rows stay in one fold.
    random_state : int or None, default 0
        Draws those folds.
    event, costs, threshold, base_rate, codes, n_jobs
        See `riskcard.core.estimator.Classifier`.

    Attributes
    ----------
    cp_ : float
        The cp at which the tree was pruned.
    cp_table_ : list of Subtree
        The nested subtrees.
    splits_ : list of Split
        Each node's split, then its competitors and its surrogates.
    feature_importances_ : array
        A share for each training column.

    Examples
    --------
    >>> import riskcard
    >>> X, y = {"delay": [1, 2, 3, 7, 8, 9]}, ["no", "no", "no", "yes", "yes", "yes"]
    >>> print(riskcard.CART(min_split=2, cp=0.01).fit(X, y).rules())
    if delay < 5 then no (100%, 3 rows)
    if delay ≥ 5 then yes (100%, 3 rows)
    """

    method: ClassVar[str] = "cart"

    criterion: str = "gini"
    min_split: float = 20
    min_leaf: float | None = None
    cp: float | str | None = None
    surrogates: int = 5
    competitors: int = 4
    max_depth: int | None = None
    categories: str = "subset"
    priors: Any = None
    smoothing: float | None = None
    ties: str = "data"
    folds: int = 10
    random_state: Any = 0

    @property
    def cp_(self) -> float:
        """The cp at which the tree was pruned."""
        return float(self._predictor.cp)

    @property
    def cp_table_(self) -> list[Subtree]:
        return list(self._predictor.cp_table)

    @property
    def splits_(self) -> list[Split]:
        """Each node's split, then its competitors and its surrogates."""
        return list(self._predictor.splits(self._fitted.schema))

    def _fit(self, data: Training) -> CARTFit:
        settings = self._settings(len(data.schema.columns))
        by_prior, by_loss, costs = self._class_factors(data)
        table = sort_rows(data, self.ties == "first")
        sample = table.sample
        mass = sample.weights * (by_prior * by_loss)[data.labels]
        losses = costs / by_loss[:, None]
        cp = 0.0 if self.cp == "cv" else _USUAL_CP if self.cp is None else float(self.cp)
        # No node's loss exceeds its minority's mass at the dearest rate, and one below cp cannot pay.
        root_loss = (totals(data.labels, mass) @ losses).min()
        settings = settings._replace(least_minority=float(cp * root_loss / losses.max()))

        def grown_on(mass: Floats, settings: GrowthRules) -> Sequence:
            def fill(work: Work, grown: Grown) -> bool:
                work.mass[:] = mass
                return grow(sample, settings, work, grown)

            return Sequence(Grower(data, sample, settings, 2 * len(mass)).run(fill), losses, cp)

        sequence = grown_on(mass, settings)
        steps = sequence.steps()
        cv_errors = None
        if self.cp == "cv" and len(steps) > 1 and data.client_codes.any():
            # Each subtree stands for a range of cp; its geometric middle is what the folds try.
            middles, cv_errors = np.append(np.inf, np.sqrt(steps[:-1] * steps[1:])), np.zeros(len(steps))
            rng = generator(self.random_state)
            folds = assign_folds(data.labels, data.client_codes, table.keys, self.folds, rng)
            for out in folds == np.unique(folds)[:, None]:
                trained = grown_on(mass * ~out, settings._replace(competitors=0))
                cv_errors += trained.held_out_losses(data.matrix[out], data.labels[out], mass[out], middles)
            cv_errors /= root_loss
            cp = float(steps[(cv_errors <= cv_errors.min() + TIE).argmax()])
        return self._pruned(data, sequence, cp, cv_errors, by_prior, by_loss)

    def _settings(self, n_columns: int) -> GrowthRules:
        self._check_number("min_split", least=1)
        self._check_choice("ties", "data", "first")
        for name, least in (("surrogates", 0), ("competitors", 0), ("folds", 2)):
            self._check_number(name, least=least, whole=True)
        if isinstance(self.cp, str):
            self._check_choice("cp", "cv")
        for name, least in (("cp", 0), ("smoothing", 0), ("min_leaf", 1)):
            if getattr(self, name) is not None and (name, getattr(self, name)) != ("cp", "cv"):
                self._check_number(name, least=least)
        min_leaf = self.min_leaf or max(round(self.min_split / 3), 1)
        return self._binary_settings(self.criterion, self.categories, min_leaf, self.max_depth)._replace(
            min_split=float(self.min_split),
            exhaustive=_MOST_EXHAUSTIVE_LEVELS,
            place_blanks=False,
            surrogates=min(int(self.surrogates), n_columns),
            competitors=min(int(self.competitors), n_columns),
        )

    def _class_factors(self, data: Training) -> tuple[Floats, Floats, Floats]:
        """What the priors multiply each class's weight by, what the costs then do, and the costs.

        A class that is dear to miss weighs more in the search for splits (the "altered priors").
        """
        shares = totals(data.labels, data.weights) / data.weights.sum()
        priors = class_priors(self.priors, self.base_rate, data)
        if data.costs is None:
            return priors / shares, np.ones(data.n_classes), 1 - np.eye(data.n_classes)
        at_stake = data.costs.sum(axis=1)
        return priors / shares, at_stake / (priors @ at_stake), data.costs

    def _pruned(
        self,
        data: Training,
        sequence: Sequence,
        cp: float,
        cv_errors: Floats | None,
        by_prior: Floats,
        by_loss: Floats,
    ) -> CARTFit:
        growth, splitting, steps = sequence.growth, sequence.splitting(cp), sequence.steps()
        counts = growth.counts[growth.remaining(splitting)] / by_loss
        smoothing = self.smoothing
        if smoothing is None:
            smoothing = _USUAL_SMOOTHING if self.cp in (None, "cv") else 0.0
        values, weights = smoothed(counts, counts[0], smoothing), (counts / by_prior).sum(axis=1)
        questions = growth.questions[splitting[growth.questions["node"]]]
        own, rivals = (questions[(questions["role"] == COMPETITOR) == lost] for lost in (False, True))
        # A surrogate is credited with its split's gain, as far as it does better than the majority.
        primary = own["role"] == PRIMARY
        credit = own["score"][primary][np.cumsum(primary) - 1] * np.where(primary, 1.0, own["adjusted"])
        table = zip(
            steps.tolist(),
            sequence.total_above(np.ones(len(splitting)), steps).astype(int).tolist(),
            sequence.training_errors(steps).tolist(),
            [None] * len(steps) if cv_errors is None else cv_errors.tolist(),
            strict=True,
        )
        return CARTFit(
            trees=replace(
                growth.trees(np.arange(len(counts)), values, weights, splitting),
                counts=(counts / by_prior).round(6),
            ),
            importances=totals(own["column"], credit, len(data.schema.columns)),
            cp=cp,
            cp_table=tuple(Subtree(*line) for line in table),
            scores=own["score"].copy(),
            competitor_counts=np.bincount(rivals["node"], minlength=len(splitting))[splitting],
            competitors=Questions.of_records(rivals, growth.entries),
            competitor_scores=rivals["score"].copy(),
        )
