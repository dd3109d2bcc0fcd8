"""Which yes/no questions to keep: forward selection, and then swaps, each question with a fixed sign."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from riskcard.core.points import MOST_RULE_POINTS
from riskcard.methods.points.grid import Grid
from riskcard.methods.points.objective import Objective
from riskcard.numerics.arrays import Flags, Floats, Ints
from riskcard.numerics.jit import kernel, vector_kernel

NO_STEP = -1
_TIE = 1e-9
_PLAINER = 0.0004  # of the whole sum of squares: what one point less at the top may cost


@dataclass(frozen=True)
class Question:
    grid: int
    step: int  # the first ordinary bin that answers yes, as do all later ones; or NO_STEP
    specials: tuple[int, ...]  # the other bins that do
    sign: float  # of what yes adds to the log-odds


def questions(grids: Sequence[Grid]) -> list[Question]:
    """Blanks and codes may go either side of a step, or be asked about themselves."""
    found = []
    for g, grid in enumerate(grids):
        specials, ordinary = grid.specials, slice(grid.binned.ordinary)
        usual = grid.shares[ordinary] @ grid.effects[ordinary] / grid.shares[ordinary].sum()
        above = tuple(k for k in specials if grid.effects[k] > usual)
        below = tuple(k for k in specials if k not in above)
        for step, sign in enumerate(grid.signs.tolist(), 1):
            sides = dict.fromkeys([(), above if sign > 0 else below, tuple(specials)]) if sign else ()
            found += [Question(g, step, side, sign) for side in sides]
        for side, sign in ((above, 1.0), (below, -1.0)):
            sets = dict.fromkeys([*((k,) for k in side), side])
            found += [Question(g, NO_STEP, bins, sign) for bins in sets if bins]
    return found


def bins_of(question: Question, grid: Grid) -> list[int]:
    ordinary = range(question.step, grid.binned.ordinary) if question.step != NO_STEP else ()
    return [*ordinary, *question.specials]


def signed_rows(asked: Sequence[Question], grids: Sequence[Grid], objective: Objective) -> Floats:
    """[question, bin]: its sign where the answer is yes."""
    rows, starts = np.zeros((len(asked), len(objective.target))), objective.starts.tolist()
    for row, question in zip(rows, asked, strict=True):
        start = starts[question.grid]
        if question.step != NO_STEP:
            row[start + question.step : start + grids[question.grid].binned.ordinary] = question.sign
        for k in question.specials:
            row[start + k] = question.sign
    return rows


@dataclass(frozen=True)
class Limits:
    questions: int
    inputs: int
    steps: int  # of one input
    least_gain: float  # as a share of the whole sum of squares


class Candidates:
    """The questions, with all that least squares needs to know of them."""

    def __init__(self, grids: Sequence[Grid], objective: Objective) -> None:
        self.asked = questions(grids)
        self.rows = signed_rows(self.asked, grids, objective)
        self.crossed, self.target = self.rows @ objective.gram, self.rows @ objective.target
        self.variances, self.whole = np.einsum("qb,qb->q", self.crossed, self.rows), objective.whole
        self.inputs = np.array([q.grid for q in self.asked], dtype=np.int64)
        self.steps = np.array([q.step for q in self.asked], dtype=np.int64)

    def forward(self, limits: Limits) -> tuple[Ints, Floats]:
        """The questions chosen, and their coefficients."""
        sizes = limits.questions, limits.inputs, limits.steps, max(limits.least_gain * self.whole, 1e-8)
        return _forward(self.rows, self.crossed, self.target, self.variances, self.inputs, self.steps, *sizes)

    def whole_numbers(self, chosen: Ints, coefficients: Floats) -> tuple[Ints, Ints, float]:
        """The questions after swaps, their sizes from 1 to 5, and the log-odds of one point."""
        if not len(chosen):
            return chosen, chosen, 1.0
        gram = self.crossed[chosen] @ self.rows[chosen].T
        tops = np.geomspace(0.9, 2 * MOST_RULE_POINTS, 40)[:, None]
        tried = (tops * coefficients / coefficients.max()).round().clip(0, MOST_RULE_POINTS)
        fits = self._fit(tried @ self.target[chosen], ((tried @ gram) * tried).sum(axis=1), tried.max(axis=1))
        chosen, sizes = chosen.copy(), tried[fits.round(9).argmax()]
        self._swap(chosen, sizes)
        chosen, sizes = chosen[sizes > 0], sizes[sizes > 0].astype(np.int64)
        sizes //= np.gcd.reduce(sizes)
        variance = (sizes @ self.crossed[chosen]) @ (sizes @ self.rows[chosen])
        return chosen, sizes, float(sizes @ self.target[chosen] / variance)

    def _fit(self, products: Floats, variances: Floats, largest: Floats) -> Floats:
        """The share of the whole that a total explains, less a little for large points."""
        return products.clip(0) ** 2 / (variances.clip(1e-12) * self.whole) - _PLAINER * largest

    def _swap(self, chosen: Ints, sizes: Floats) -> None:
        """Put the best question, at its best size, in the place of each in turn, until none moves."""
        options, unmoved, i = np.arange(MOST_RULE_POINTS + 1.0)[:, None], 0, 0
        while unmoved < len(chosen):
            size, sizes[i] = int(sizes[i]), 0.0
            products = self.crossed @ (sizes @ self.rows[chosen])
            variances = sizes @ products[chosen] + options * (2 * products + options * self.variances)
            largest = np.maximum(options, sizes.max())
            fits = self._fit(sizes @ self.target[chosen] + options * self.target, variances, largest)
            fits[1:, _ruled_out(chosen[sizes > 0], self.inputs, self.steps)] = -np.inf
            now, best = fits[size, chosen[i]], fits.max()
            if moves := best > now + _TIE:
                size, chosen[i] = np.unravel_index((fits >= best - _TIE / 2).argmax(), fits.shape)
            sizes[i], unmoved, i = size, 0 if moves else unmoved + 1, (i + 1) % len(chosen)


@kernel
def _ruled_out(chosen: Ints, inputs: Ints, steps: Ints) -> Flags:
    """Those already chosen, and any other at the same step of the same input."""
    out = np.zeros(len(inputs), np.bool_)
    for k in chosen:
        for q in range(len(inputs)):
            out[q] |= q == k or (inputs[q] == inputs[k] and steps[q] == steps[k] != NO_STEP)
    return out


@kernel
def _allowed(chosen: Ints, inputs: Ints, steps: Ints, most_inputs: int, most_steps: int) -> Flags:
    """Which questions could join the chosen within the limits."""
    size = inputs[-1] + 1 if len(inputs) else 0
    asked, cuts, used = np.zeros(size, np.int64), np.zeros(size, np.int64), 0
    for k in chosen:
        used += asked[inputs[k]] == 0
        asked[inputs[k]] += 1
        cuts[inputs[k]] += steps[k] != NO_STEP
    allowed = _ruled_out(chosen, inputs, steps)
    for q in range(len(inputs)):
        room = (used < most_inputs or asked[inputs[q]] > 0) and (
            steps[q] == NO_STEP or cuts[inputs[q]] < most_steps
        )
        allowed[q] = room and not allowed[q]
    return allowed


@vector_kernel
def _dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@kernel
def _forward(
    rows: Floats,
    crossed: Floats,
    target: Floats,
    variances: Floats,
    inputs: Ints,
    steps: Ints,
    most: int,
    most_inputs: int,
    most_steps: int,
    least_gain: float,
) -> tuple[Ints, Floats]:
    """Orthogonal least squares. A question that later ones turn round is dropped for good."""
    count = len(target)
    chosen, coefficients, banned = np.zeros(most, np.int64), np.zeros(most), np.zeros(count, np.bool_)
    factor, along = np.zeros((most, count)), np.zeros(most)  # the Cholesky factor, and the target by it
    scores, left, size, settled = target.copy(), variances.copy(), 0, 0
    while size < most:
        if size >= settled:
            allowed = _allowed(chosen[:size], inputs, steps, most_inputs, most_steps)
            best, gain = -1, least_gain
            for q in range(count):
                useful = scores[q] > 0 and left[q] > 1e-6 * variances[q] + 1e-12
                if allowed[q] and useful and not banned[q] and scores[q] ** 2 / left[q] > gain * (1 + _TIE):
                    best, gain = q, scores[q] ** 2 / left[q]
            if best < 0:
                break
            chosen[size] = best
        k = chosen[size]
        pivot, new = np.sqrt(left[k]), factor[size]
        for q in range(count):
            new[q] = _dot(crossed[q], rows[k])
        for i in range(size):
            for q in range(count):
                new[q] -= factor[i, k] * factor[i, q]
        along[size] = scores[k] / pivot
        for q in range(count):
            new[q] /= pivot
            scores[q] -= along[size] * new[q]
            left[q] -= new[q] ** 2
        size += 1
        if size < settled:
            continue
        worst = size - 1
        for i in range(size - 1, -1, -1):
            rest = along[i]
            for later in range(i + 1, size):
                rest -= factor[i, chosen[later]] * coefficients[later]
            coefficients[i] = rest / factor[i, chosen[i]]
            worst = i if coefficients[i] < coefficients[worst] else worst
        settled = 0
        if coefficients[worst] <= 0:  # start again from the others
            banned[chosen[worst]] = True
            for i in range(worst, size - 1):
                chosen[i] = chosen[i + 1]
            scores, left, size, settled = target.copy(), variances.copy(), 0, size - 1
    return chosen[:size], coefficients[:size]
