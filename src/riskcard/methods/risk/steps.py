"""The search for steps, (24) to (26): thresholds that an input's line and curves are too smooth for."""

import math

import numpy as np

from riskcard.methods.risk.allowances import doubtful_steps
from riskcard.methods.risk.basis import CURVE, Step
from riskcard.methods.risk.design import Design, inserted
from riskcard.methods.risk.knots import AS_ZERO
from riskcard.methods.risk.long_tables import with_columns
from riskcard.methods.risk.model import Model
from riskcard.methods.risk.posterior import refine
from riskcard.numerics.arrays import Floats, Ints, plain
from riskcard.numerics.elementary import decay
from riskcard.numerics.jit import kernel
from riskcard.numerics.newton import cholesky, solve
from riskcard.numerics.threads import in_blocks

_SORTED_CELLS = 400_000  # a thread's share at a time


def with_steps(model: Model, amounts: Floats, weights: Floats, signs: Floats) -> tuple[Model, float]:
    """Add the steps that have evidence, and search again where one was clear. `weights` are those of G.

    Also returns the intervals' allowance for steps that may be missing or misplaced.
    """
    settings = model.prior.settings
    if not len(among := np.flatnonzero(model.basis.scales.distinct >= settings.step_values)):
        return model, 0.0
    variance = settings.step_variance * math.exp(settings.step_per_strength * model.strength)
    log_odds = settings.step_log_odds + settings.step_per_log_inputs * math.log(len(among))
    least = settings.step_evidence + model.caution + model.negligible
    latest: dict[int, float] = {}
    for turn in range(settings.step_turns):
        tightening = 1.0 if turn else settings.curve_tightening
        found = best_steps(model, amounts, among, tightening, variance)
        latest |= {step.position: step.log_bayes_factor for step in found}
        if steps := [step for step in found if step.log_bayes_factor > least]:
            basis, before, columns = model.basis.with_steps(steps, amounts, weights)
            owners = basis.scales.inputs[[step.position for step in steps]]
            prior = model.prior.with_steps(steps, before, signs[owners], variance, log_odds)
            outcomes = with_columns(model.outcomes, columns, basis, before)
            start = model.fit.widened(np.full(len(steps), variance), before)
            for j in owners.tolist():
                start.site_precision[basis.span(j)][basis.kind[basis.span(j)] == CURVE] *= tightening
            fit = refine(outcomes, prior, outcomes.step(start), 1)
            gram = _larger_gram(model.gram, outcomes.design, before, weights)
            model = Model(basis, gram, prior, outcomes, fit, model.joint)
        among = np.array([step.position for step in steps if step.log_bayes_factor > settings.step_again])
        if not len(among):
            break
    information = model.outcomes.working(model.fit)[1].sum()
    return model, doubtful_steps(np.array(list(latest.values())), log_odds, information, settings)


def _larger_gram(gram: Floats, design: Design, before: Ints, weights: Floats) -> Floats:
    """G, for a design whose new columns went `before` those of the old one."""
    new, order = before + np.arange(len(before)), inserted(len(gram), before)
    larger = gram[np.ix_(*[order.clip(max=len(gram) - 1)] * 2)]
    weighted = design.take(new).T * (weights / weights.sum())
    larger[new] = design.sums(weighted)[:, : len(larger)]
    larger[:, new] = larger[new].T
    return larger


def best_steps(model: Model, amounts: Floats, among: Ints, tightening: float, variance: float) -> list[Step]:
    """The best step of each of these ordered inputs. `tightening` multiplies curves' τ."""
    basis, outcomes, fit, settings = model.basis, model.outcomes, model.fit, model.prior.settings
    scales, rows = basis.scales, np.column_stack([outcomes.weights, *outcomes.working(fit)])
    precision = fit.site_precision[: basis.width] * np.where(basis.kind == CURVE, tightening, 1.0)
    layout = np.array([scales.counts, basis.lines, scales.widths]).T.copy()
    sites = np.array([fit.mean[: basis.width], precision, fit.site_natural_mean[: basis.width]])

    def scan(some: slice) -> Floats:
        chosen = among[some]
        columns = plain(np.take(amounts, scales.inputs[chosen], axis=1).T)
        return _scan_inputs(
            columns,
            np.where(np.isnan(columns), np.inf, columns).argsort(),
            rows,
            scales.knots[chosen],
            scales.cells[chosen],
            layout[chosen],
            sites,
            (variance, settings.step_row_share, settings.step_tail),
        )

    found = np.concatenate(in_blocks(scan, len(among), max(_SORTED_CELLS // len(amounts), 1)))
    return [
        Step(k, low, high, share, log_bayes_factor)
        for k, (log_bayes_factor, low, high, share) in zip(among.tolist(), found.tolist(), strict=True)
    ]


@kernel
def _scan_inputs(
    columns: Floats,
    orders: Ints,
    rows: Floats,
    knots: Floats,
    cells: Floats,
    layout: Ints,
    sites: Floats,
    constants: tuple[float, float, float],
) -> Floats:
    """For each input: the log Bayes factor of a step, the two ends of its ramp, and the ramp's prior share.

    `rows` holds each row's weight, residual and curvature; `layout` each input's count of knots, first
    coefficient and count of functions; `sites` every coefficient's mean, τ and ν.
    """
    found = np.empty((len(columns), 4))
    x, own = np.empty(len(rows)), np.empty((len(rows), 3))
    for j in range(len(columns)):
        known = 0
        for i in orders[j]:
            if columns[j, i] == columns[j, i]:
                x[known] = 0.0 if abs(columns[j, i]) < AS_ZERO else columns[j, i]
                for k in range(3):
                    own[known, k] = rows[i, k]
                known += 1
        count, first, width = layout[j, 0], layout[j, 1], layout[j, 2]
        shapes, own_sites = np.ones((count, 1 + width)), np.zeros((3, 1 + width))
        for a in range(width):
            for k in range(count):
                shapes[k, 1 + a] = cells[j, k, a]
            for k in range(3):
                own_sites[k, 1 + a] = sites[k, first + a]
        left, along = _segments(x[:known], knots[j, :count])
        scores, information = _step_scores(left, along, own, shapes, own_sites)
        found[j, 0], found[j, 1], found[j, 2], found[j, 3] = _ramp(
            x[:known], left, along, own, shapes, scores, information, constants
        )
    return found


@kernel
def _segments(x: Floats, knots: Floats) -> tuple[Ints, Floats]:
    """For rising values: the knot on the left of each, and how far it lies toward the next."""
    left, along, k = np.empty(len(x), np.int64), np.empty(len(x)), 0
    for i in range(len(x)):
        while k + 2 < len(knots) and x[i] > knots[k + 1]:
            k += 1
        left[i], along[i] = k, min(max((x[i] - knots[k]) / (knots[k + 1] - knots[k]), 0.0), 1.0)
    return left, along


@kernel
def _step_scores(
    left: Ints, along: Floats, rows: Floats, shapes: Floats, sites: Floats
) -> tuple[Floats, Floats]:
    """S and I of (24), for a step after each row in turn."""
    count, width = shapes.shape
    hats = np.zeros((count, 3))  # each hat function's products with itself, the next, and the residuals
    for i in range(len(left)):
        k, right, curvature = left[i], along[i], rows[i, 2]
        hats[k, 0] += curvature * (1 - right) * (1 - right)
        hats[k + 1, 0] += curvature * right * right
        hats[k, 1] += curvature * right * (1 - right)
        hats[k, 2] += rows[i, 1] * (1 - right)
        hats[k + 1, 2] += rows[i, 1] * right
    hessian, gradient = np.zeros((width, width)), np.empty(width)
    for a in range(width):
        hessian[a, a], gradient[a] = sites[1, a], sites[2, a] - sites[1, a] * sites[0, a]
        for k in range(count):
            gradient[a] += hats[k, 2] * shapes[k, a]
            after = min(k + 1, count - 1)
            for b in range(width):
                across = shapes[k, a] * shapes[after, b] + shapes[after, a] * shapes[k, b]
                hessian[a, b] += hats[k, 0] * shapes[k, a] * shapes[k, b] + hats[k, 1] * across
    lower = cholesky(hessian)
    solved, moves = np.empty((count, width)), np.zeros(count)
    for k in range(count):
        row = solve(lower, shapes[k])
        for a in range(width):
            solved[k, a] = row[a]
            moves[k] += row[a] * gradient[a]
    scores, information = np.empty(len(left)), np.empty(len(left))
    score, total, sums, solved_sums = 0.0, 0.0, np.zeros(width), np.zeros(width)
    for i in range(len(left)):
        k, curvature = left[i], rows[i, 2]
        near, far = curvature * (1 - along[i]), curvature * along[i]
        score += rows[i, 1] - near * moves[k] - far * moves[k + 1]
        total += curvature
        explained = 0.0
        for a in range(width):
            sums[a] += near * shapes[k, a] + far * shapes[k + 1, a]
            solved_sums[a] += near * solved[k, a] + far * solved[k + 1, a]
            explained += sums[a] * solved_sums[a]
        scores[i], information[i] = score, max(total - explained, 0.0)
    return scores, information


@kernel
def _ramp(
    x: Floats,
    left: Ints,
    along: Floats,
    rows: Floats,
    shapes: Floats,
    scores: Floats,
    information: Floats,
    constants: tuple[float, float, float],
) -> tuple[float, float, float, float]:
    """(25). Writes over the scores and the information."""
    (variance, row_share, tail), size = constants, len(x)
    # A gap's prior is how far it moves along a blend of the line and the mid-rank.
    chances, last, last_place, below, tied, total = np.zeros(size), -1, 0.0, 0.0, 0.0, 0.0
    for i in range(size):
        total += rows[i, 0]
    highest, per_line = 0.0, (1 - row_share) / (shapes[-1, 1] - shapes[0, 1])
    for i in range(size):
        tied += rows[i, 0]
        if i + 1 < size and x[i + 1] == x[i]:
            continue
        line = (1 - along[i]) * shapes[left[i], 1] + along[i] * shapes[left[i] + 1, 1]
        place = per_line * line + row_share * (below + tied / 2) / total
        if last >= 0:
            chances[last] = max(place - last_place, 0.0)
            information[last] = 1 / (1 + variance * information[last])
            scores[last] *= scores[last] * variance * information[last] / 2
            highest = max(highest, scores[last])
        last, last_place, below, tied = i, place, below + tied, 0.0
    prior, evidence = 0.0, 0.0
    for i in range(size):
        prior += chances[i]
        scores[i] = chances[i] * math.sqrt(information[i]) * decay(highest - scores[i]) if chances[i] else 0.0
        evidence += scores[i]
    low, high, passed, share = x[0], x[-1], 0.0, 0.0
    for i in range(size - 1):
        if passed <= tail * evidence:
            low, share = x[i], 0.0
        if passed < (1 - tail) * evidence:
            high, share = x[i + 1], share + chances[i]
        passed += scores[i]
    return highest + math.log(evidence / prior), low, high, share / prior
