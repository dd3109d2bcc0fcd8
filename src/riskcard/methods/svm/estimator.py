"""Support vector machines."""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self
from zlib import crc32

import numpy as np
from sklearn.utils import check_random_state

from riskcard.core.design_matrix import expand
from riskcard.core.estimator import Classifier
from riskcard.core.one_versus_one import class_pairs
from riskcard.core.training import Training
from riskcard.errors import RiskcardError, listing
from riskcard.messages import Note
from riskcard.methods.svm.documents import MOST_STEPS, Documents, read_texts
from riskcard.methods.svm.fitted import MOST_DEGREE, RowVectors, SVMFit, TextVectors
from riskcard.methods.svm.kernel import Kernel, Points
from riskcard.methods.svm.machine import Solver, calibrate
from riskcard.numerics.arrays import Floats, Ints
from riskcard.schema.columns import Column, Schema, column_position
from riskcard.schema.design import Design
from riskcard.schema.frame import Frame, as_frame

_SOLVER_NAMES: dict[str, Literal["linear", "poly", "rbf"]] = {
    "radial": "rbf",
    "rbf": "rbf",
    "polynomial": "poly",
    "poly": "poly",
    "linear": "linear",
    "string": "linear",
    "graph": "linear",
}
_FOLDS = 5
_IN_SAMPLE = Note(
    "A class has too few clients to hold any out, so probabilities are calibrated on the training rows.",
    "few_rows",
)


@dataclass(frozen=True, eq=False)
class _Corpus(Frame):
    """Carries strings or graphs past the schema, which would drop them as ids."""

    texts: tuple[str, ...] = ()


@dataclass(repr=False, eq=False)
class SVM(Classifier):
    """A support vector machine for each pair of classes, with probabilities calibrated on held-out clients.

    Parameters
    ----------
    kernel : {"radial", "linear", "polynomial", "string", "graph"}, default "radial"
        "rbf" and "poly" are understood too.
    margin : {"soft", "hard"}, default "soft"
        "hard" allows no slack, and refuses classes that the kernel does not separate.
    C : float, default 1
        The cost of each unit of slack in a soft margin.
    gamma : float, optional
        Of the radial and polynomial kernels. Defaults to 1 / (columns × variance of the design), as in
        scikit-learn.
    degree : int, default 3
    coef0 : float, default 1
        The polynomial kernel is (gamma x·z + coef0) ^ degree.
    standardise : bool, default True
        Whether numbers are centred and divided by their standard deviation.
    column : str or int, optional
        The one input of a string or graph kernel. Needed where several columns hold text.
    length : int, default 3
        Of the substrings that the string kernel counts.
    depth : int, default 2
        Rounds of relabelling in the Weisfeiler-Lehman graph kernel.
    normalise : bool, default True
        Whether each string or graph has length 1 in the kernel's space.
    random_state : int or None, default 0
        Draws the calibration folds.
    event, costs, threshold, base_rate, codes, n_jobs
        See `riskcard.core.estimator.Classifier`.

    Attributes
    ----------
    margin_ : float or array
        1 / |w| in the kernel's space; with more than two classes, one for each pair.
    support_ : array
        The rows of X that are support vectors.
    support_vectors_ : array or list of str
        As the kernel sees them: rows of the design, or texts.
    dual_coef_, intercept_ : array
        α y for each support vector, and b, for each pair of classes.

    Examples
    --------
    >>> import riskcard
    >>> X, y = [[1], [2], [3], [7], [8], [9]], ["no", "no", "no", "yes", "yes", "yes"]
    >>> model = riskcard.SVM(kernel="linear", margin="hard", standardise=False).fit(X, y)
    >>> model.support_.tolist(), round(float(model.margin_), 2)
    ([2, 3], 2.0)
    """

    method = "svm"

    kernel: str = "radial"
    margin: str = "soft"
    C: float = 1.0
    gamma: float | None = None
    degree: int = 3
    coef0: float = 1.0
    standardise: bool = True
    column: str | int | None = None
    length: int = 3
    depth: int = 2
    normalise: bool = True
    random_state: Any = 0

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        ids: Any = None,
        periods: Any = None,
        time: Any = None,
    ) -> Self:
        """Learn from the rows that have an outcome.

        Parameters
        ----------
        X : data frame or array
            Text columns and blanks go in as they are.
        y : array-like
            Rows where it is blank are not trained on, but statements may name them.
        sample_weight : array-like, optional
            How many cases each row stands for: 2 is a row given twice, and 0 a row left out. Defaults to 1.
        ids : array-like, optional
            Each row's client. Defaults to X's index.
        periods : array-like, optional
            Each row's period, for statements.
        time : None
            Follow-up times are refused.

        Returns
        -------
        self
        """
        self._check_settings()
        if self.kernel not in ("string", "graph") or time is not None:
            return super().fit(X, y, sample_weight, ids, periods, time)
        frame = as_frame(X)
        corpus = self._corpus(frame)
        fitted = super().fit(corpus, y, sample_weight, ids, periods).fitted_
        # As far as flags and reports go, the column has one level, and any text is that level.
        blank_share = corpus.texts.count("") / len(corpus)
        column = Column(corpus.names[0], "category", ("any text",), 0.0, 0.0, 0.0, 0.0, 0.0, blank_share)
        schema = Schema((column,), frame.names, frame.named)
        notes = fitted.notes
        if others := [name for name in frame.names if name != column.name]:
            text = f"Left out {listing(others)}: a {self.kernel} kernel reads only {column.name!r}."
            notes += (Note(text, "unused_columns", others),)
        return self.adopt(replace(fitted, schema=schema, notes=notes))

    def _check_settings(self) -> None:
        self._check_choice("kernel", *_SOLVER_NAMES)
        self._check_choice("margin", "soft", "hard")
        self._check_choice("standardise", True, False)
        self._check_choice("normalise", True, False)
        self._check_number("C", above=0)
        self._check_number("coef0", least=0)
        self._check_number("degree", least=1, below=MOST_DEGREE + 1, whole=True)
        self._check_number("length", least=1, below=MOST_STEPS + 1, whole=True)
        self._check_number("depth", least=0, below=MOST_STEPS + 1, whole=True)
        if self.gamma is not None:
            self._check_number("gamma", above=0)

    def _corpus(self, frame: Frame) -> _Corpus:
        """Its one number per row is a checksum of the text, so that folds do not depend on row order."""
        with_text = [name for name, levels in zip(frame.names, frame.levels, strict=True) if levels]
        if self.column is None and len(with_text) != 1:
            raise RiskcardError(
                f"A {self.kernel} kernel reads one column of text. Say which with column=; "
                f"the table has {listing(with_text) or 'none'}. "
                "In a spec, also list it under [types] as a category, so that it is not taken for an id."
            )
        j = column_position(with_text[0] if self.column is None else self.column, frame.names)
        distinct, positions = read_texts(frame, j)
        checksums = np.array([float(crc32(text.encode())) for text in distinct])[positions, None]
        texts, name = tuple(distinct[k] for k in positions), frame.names[j]
        return _Corpus(
            (name,),
            checksums,
            (None,),
            (False,),
            frame.index,
            frame.named,
            (),
            frame.labelled,
            frame.library,
            texts=texts,
        )

    def _fit(self, data: Training) -> SVMFit:
        points, vectors = self._points(data)
        solver = Solver(
            self._kernel(points, data.weights),
            points,
            data.weights,
            float(self.C) if self.margin == "soft" else None,
        )
        folds = data.folds(
            _FOLDS, np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        )
        pairs = class_pairs(data.n_classes)
        duals, numbers = np.zeros((len(folds), len(pairs))), []
        for k, pair in enumerate(pairs):
            rows, second = np.flatnonzero(np.isin(data.labels, pair)), data.labels == pair[1]
            machine = solver.solve(rows, second)
            if (held_out := solver.held_out(rows, second, folds)) is None and _IN_SAMPLE not in data.notes:
                data.notes.append(_IN_SAMPLE)
            rows, values = held_out or (rows, solver.decisions(machine, rows))
            duals[machine.support, k] = machine.duals
            numbers.append(
                (
                    machine.intercept,
                    *calibrate(values, second[rows], data.weights[rows]),
                    solver.margin(machine),
                )
            )
        support = np.flatnonzero(duals.any(axis=1))
        by_pair = np.array(numbers).T.copy()
        return SVMFit(
            solver.kernel,
            vectors.take(support),
            data.rows[support],
            data.n_classes,
            solver.radius,
            duals[support],
            *by_pair,
        )

    def _points(self, data: Training) -> tuple[Points, RowVectors | TextVectors]:
        if not isinstance(data.table, _Corpus):
            recipe = Design.of(data.schema, standardise=self.standardise)
            return expand(recipe, data.matrix), RowVectors(recipe, data.matrix)
        if self.kernel == "string":
            documents = Documents("string", int(self.length), bool(self.normalise))
        else:
            documents = Documents("graph", int(self.depth), bool(self.normalise))
        vectors = TextVectors(documents, tuple(data.table.texts[row] for row in data.rows))
        return vectors.counted[0], vectors

    def _kernel(self, points: Points, weights: Floats) -> Kernel:
        name, gamma = _SOLVER_NAMES[self.kernel], self.gamma
        if gamma is None and name != "linear" and points.size:
            centred = points - np.average(points.mean(axis=1), weights=weights)
            gamma = 1 / (np.average(np.einsum("ij,ij->i", centred, centred), weights=weights) or 1.0)
        return Kernel(name, float(gamma or 1.0), int(self.degree), float(self.coef0))

    @property
    def _machines(self) -> SVMFit:
        predictor = self._fitted.predictor
        assert isinstance(predictor, SVMFit)
        return predictor

    def _by_pair(self, values: Floats) -> Any:
        return values[..., 0][()] if len(self.classes_) == 2 else values

    def decision_values(self, X: Any) -> Floats:
        """Give w·x + b, which is above 0 for the second class.

        `predict` follows the calibrated probabilities, so near 0 it can differ from the sign.

        Parameters
        ----------
        X : data frame or array

        Returns
        -------
        array
            A number for each row or, with more than two classes, a column for each pair.
        """
        matrix = self._fitted.schema.without_unseen(self._encode(X))
        return self._by_pair(self._machines.decision_values(matrix))

    @property
    def margin_(self) -> Any:
        """1 / |w| in the kernel's space; with more than two classes, one for each pair."""
        return self._by_pair(self._machines.margins)

    @property
    def support_(self) -> Ints:
        """The rows of X that are support vectors."""
        return self._machines.support

    @property
    def support_vectors_(self) -> Any:
        """As the kernel sees them: rows of the design, or texts."""
        vectors = self._machines.vectors
        return (
            list(vectors.texts) if isinstance(vectors, TextVectors) else expand(vectors.recipe, vectors.rows)
        )

    @property
    def dual_coef_(self) -> Floats:
        """α y: a row for each pair of classes, and a column for each support vector."""
        return self._machines.duals.T

    @property
    def intercept_(self) -> Floats:
        return self._machines.intercepts
