"""The search for pairs, (31) and (32): tables of two inputs, as many and as detailed as the rows support."""

from dataclasses import dataclass, field, replace
from math import ceil, comb, log

import numpy as np

from riskcard.methods.risk.likelihood import Posterior
from riskcard.methods.risk.long_tables import precision_for, with_columns
from riskcard.methods.risk.model import Model
from riskcard.methods.risk.pair_candidates import Candidates, Quadratic, quadratic_at
from riskcard.methods.risk.pair_prior import PairPrior, learn_pair_prior
from riskcard.methods.risk.posterior import revised
from riskcard.methods.risk.settings import Settings
from riskcard.methods.risk.sides import learn_sides
from riskcard.numerics.arrays import Flags, Floats, Ints

_LEAST_VARIANCE = 1e-9  # keeps the site of an absent pair finite


@dataclass(frozen=True)
class Limits:
    """(31): what a table of this many rows can support."""

    functions: int  # of a pair
    pairs: int
    turns: int
    gain: float  # the least that earns a pair its place
    log_odds: float  # the least, that the table has any pairs, for which the search goes on

    @classmethod
    def of(cls, model: Model) -> "Limits":
        rows, settings = model.outcomes.weights.sum(), model.prior.settings
        size = rows / settings.pair_rows
        pairs = min(ceil(settings.pairs * size**settings.pairs_power), settings.most_pairs)
        return cls(
            min(
                ceil(settings.pair_functions * size**settings.pair_functions_power),
                settings.most_pair_functions,
            ),
            pairs,
            1 if pairs <= settings.pairs_at_once else 2,
            max(settings.least_gain, settings.least_gain_per_row * rows) + model.negligible,
            model.caution + settings.log_odds_per_log_rows * log(max(size, 1.0)),
        )


@dataclass(eq=False)
class _Search:
    candidates: Candidates
    prior: PairPrior
    limits: Limits
    settings: Settings
    chosen: Flags  # by pair
    # [pair, function]. A shortlisted or chosen pair's functions are turned to the axes of its information.
    scores: Floats = field(init=False)
    information: Floats = field(init=False)
    # Where the design's last columns lie in those two, flattened.
    places: Ints = field(default_factory=lambda: np.empty(0, np.int64))

    def shortlist(self, residuals: Floats, curvature: Floats) -> Ints:
        """The pairs that rough tests favour."""
        settings = self.settings
        self.scores, self.information = self.candidates.rough_tests(residuals, curvature)
        variances = self.prior.posterior(self.scores, settings.rough_visible * self.information)[0]
        gains = np.where(self.chosen, -1.0, self.gains(variances))
        best = np.argsort(-gains, kind="stable")[: int(settings.pair_shortlist * self.limits.pairs)]
        return best[gains[best] > settings.rough_gain_share * self.limits.gain]

    def test(self, at: Quadratic, shortlist: Ints) -> Floats:
        """Test the shortlist exactly, and scale the others' information to match. Returns the axes."""
        information, taken = self.candidates.net_information(at, shortlist)
        net, axes = np.linalg.eigh(information)
        self.information *= net.clip(0).sum() / self.information[shortlist].sum()
        self.information[shortlist] = net.clip(0)
        self.scores[shortlist] = np.einsum("pf,pfa->pa", self.scores[shortlist] - taken, axes)
        return axes

    def weigh(self, at: Posterior) -> tuple[Floats, Floats]:
        """E[ṽ] and the kinds' log odds, with the chosen pairs' tests taken from their cavities."""
        self.scores[self.chosen] = self.information[self.chosen] = 0.0
        first = len(at.mean) - len(self.places)
        self.information.flat[self.places], self.scores.flat[self.places] = (p[first:] for p in at.cavity())
        return self.prior.posterior(self.scores, self.information)

    def gains(self, variances: Floats) -> Floats:
        return ((variances * self.scores) ** 2 * self.information).sum(axis=1)

    def sites(self, variances: Floats, places: Ints) -> Floats:
        """τ′ of (15)."""
        precision = 1 / (variances.flat[places] + _LEAST_VARIANCE) - self.information.flat[places]
        return np.maximum(precision, 1 / self.prior.variances[places // variances.shape[1], -1])

    def revised(self, model: Model, at: Posterior, variances: Floats) -> Posterior:
        """The model's fit, with every site moved toward what the cavities `at` propose."""
        sites, first = revised(at, model.prior, self.settings.damping), len(at.mean) - len(self.places)
        own = sites.site_precision[first:]
        own *= (self.sites(variances, self.places) / own) ** self.settings.damping
        return replace(sites, mean=model.fit.mean)


def with_pairs(model: Model) -> Model:
    """The model itself, unless the pairs together show that the table has some."""
    settings = model.prior.settings
    limits, design = Limits.of(model), model.outcomes.design
    tested = min(comb(len(model.basis.schema.columns), 2), int(settings.pair_shortlist * limits.pairs))
    precision = precision_for(len(design) * max(tested * limits.functions, design.values.shape[1]))
    if len((sides := learn_sides(model, precision)).inputs) < 2:
        return model
    candidates = Candidates.of(sides, limits.functions)
    prior = learn_pair_prior(sides.sizes, candidates.pairs, model.strength, settings)
    search = _Search(candidates, prior, limits, settings, np.zeros(len(candidates.left), np.bool_))
    for turn in range(limits.turns):
        working = model.outcomes.working(model.fit)
        if not len(shortlist := search.shortlist(*working)):
            break
        at = quadratic_at(model.outcomes.design, model.fit, *working)
        axes = search.test(at, shortlist)
        variances, log_odds = search.weigh(at.fit)
        if not turn:
            if np.logaddexp.reduce(log_odds) < limits.log_odds:
                break
            search.prior = prior.given(log_odds)
        room = ceil(limits.pairs * (turn + 1) / limits.turns) - int(search.chosen.sum())
        gains = search.gains(variances)[shortlist]
        kept = (variances * search.information)[shortlist] > settings.least_freedom
        best = np.argsort(-gains, kind="stable")[:room]
        if not len(best := best[(gains[best] > limits.gain) & kept[best].any(axis=1)]):
            break
        start = replace(model, fit=search.revised(model, at.fit, variances)) if turn else model
        model = _extended(start, search, variances, shortlist[best], axes[best], kept[best])
    if not search.chosen.any():
        return model
    sites = search.revised(model, model.fit, search.weigh(model.fit)[0])
    return replace(model, fit=model.outcomes.step(sites, settings.pair_steps))


def _extended(
    model: Model, search: _Search, variances: Floats, pairs: Ints, axes: Floats, kept: Flags
) -> Model:
    candidates, widths = search.candidates, np.diff(model.basis.starts)
    places = (pairs[:, None] * kept.shape[1] + np.arange(kept.shape[1]))[kept]
    search.chosen[pairs], search.places = True, np.append(search.places, places)
    outcomes = with_columns(model.outcomes, candidates.columns(pairs, axes, kept), model.basis)
    fit = outcomes.step(model.fit.widened(1 / search.sites(variances, places)), search.settings.pair_steps)
    joint = [
        candidates.joint(pair, own[:, keep], widths)
        for pair, own, keep in zip(pairs, axes, kept, strict=True)
    ]
    return replace(model, outcomes=outcomes, fit=fit, joint=[*model.joint, *joint])
