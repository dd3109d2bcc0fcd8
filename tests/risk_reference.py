"""RiskModel as docs/method.md states it, in slow and plain NumPy: the oracle of test_reference.py.

It shares no code with the package and takes the plainest route to each equation, and is only worth keeping
that way: change it from the page, never from the code.
Numbers in brackets are the page's equations. It takes none of the
page's shortcuts, and it expects clean input: no constant columns, copies, periods or blank outcomes.
"""

from dataclasses import dataclass, field, replace
from functools import partial
from itertools import combinations, count, pairwise, product
from math import ceil

import numpy as np
import pandas as pd
from scipy.optimize import nnls
from scipy.special import expit, log_ndtr, logit, logsumexp, ndtr, ndtri, softmax

from riskcard import KnownLevel, Riskier

GRID = np.arange(-7.0, 5.0)
LEVELS = ["Low", "Average", "High"]
ERROR_RATES, ERROR_PRIOR = np.array([0.03, 0.1, 0.2, 0.32]), np.array([0.25, 0.4, 0.25, 0.1])


@dataclass
class Column:
    """A column of the design, with what is known of its coefficient."""

    kind: str  # intercept, line, curve, level, blank, step, shared, product or pair
    input: object  # an input's name, a shared effect's name, or an interaction's two inputs
    values: np.ndarray  # by row
    table: np.ndarray = None  # by knot, for lines, curves and steps
    knots: np.ndarray = None
    parts: list = None  # of an interaction: (weight, one input's column, the other's)
    offset: float = 0.0
    side: int = 0  # +1 or -1 for a half-normal
    tail: float = 0.0
    a: float = np.nan
    name: int = field(default_factory=count().__next__)  # stays with the column when others join

    @property
    def group(self):
        return self.input, "line" if self.kind == "curve" else self.kind


@dataclass
class Fit:
    """The data, the sites and the posterior. Stages return a new one."""

    columns: list
    y: np.ndarray
    w: np.ndarray
    tau: np.ndarray
    nu: np.ndarray
    beta: np.ndarray
    cov: np.ndarray = None
    claim_sites: list = field(default_factory=list)  # (d, τ, ν)

    @property
    def X(self):
        return np.column_stack([column.values for column in self.columns])


def log_phi(z):
    return -0.5 * z**2 - 0.5 * np.log(2 * np.pi)


def knots_of(u, w, K):
    """(2)"""
    values = np.unique(u)
    m = len(values)
    if m <= K:
        return values
    position = np.array([0.5 * w[u <= x].sum() / w.sum() + 0.5 * i / m for i, x in enumerate(values, 1)])
    t = np.linspace(0, 1, K)
    bounds = 0.012 + 0.976 * (0.25 * t + 0.75 * np.sin(np.pi * t / 2) ** 2)
    # An even number of distinct rows ties exactly at t = ½, and rounding must not count that as greater.
    return np.unique([values[position > bound + 1e-12][0] for bound in bounds])


def line_and_curves(name, raw, weights, most_curves, side):
    """(3), (4), and the line's parts of (6) and (8)."""
    seen = ~np.isnan(raw)
    u, w = raw[seen], weights[seen] / weights[seen].sum()
    K = max(most_curves, 4) + 5
    knots = knots_of(u, w, K)
    hats = np.column_stack([np.interp(u, knots, unit) for unit in np.eye(len(knots))])
    mass = w @ hats

    def std(h):
        return (h - mass @ h) / np.sqrt(w @ (hats @ h - mass @ h) ** 2)

    def by_row(table):
        return np.where(seen, np.interp(raw, knots, table), 0.0)

    r = np.array([w[u < knot].sum() + 0.5 * w[u == knot].sum() for knot in knots])
    z = std(knots)
    c = std(np.tanh(z / 3))
    g0 = std(0.4 * c + 0.6 * std(ndtri(r)))
    M = max(mass.max(), 0.5)
    g = g0 * (4 * M * (1 - M)) ** 0.3
    line = Column(
        "line", name, by_row(g), g, knots, None, -1.2 * 2 / len(np.unique(u)), side, np.tanh(mass @ z**3)
    )

    t = 0.5 * r + 0.5 * (c - c[0]) / (c[-1] - c[0])
    h = np.column_stack([np.sqrt(8) / order * np.cos(np.pi * order * t) for order in range(1, K - 3)])
    products = hats.T @ np.diag(w) @ hats
    h = h - mass @ h
    h = h - np.outer(g0, g0 @ products @ h)
    components = (h @ np.linalg.eigh(h.T @ products @ h)[1]).T[::-1]
    kept = components[: min(len(knots) - 2, most_curves)]
    return [line, *(Column("curve", name, by_row(table), table, knots) for table in kept)]


def as_ordered(series):
    """An ordered input as numbers, or None for unordered text with three or more levels."""
    if pd.api.types.is_numeric_dtype(series):
        return series.to_numpy(float)
    text = pd.Categorical(series)
    if text.ordered or len(text.categories) < 3:
        return np.where(text.codes < 0, np.nan, text.codes)
    return None


def basis_of(frame, w, directions):
    """(2) to (5). The limit of 2,500 columns is out of a slow program's reach."""
    ordered = {name: u for name in frame if (u := as_ordered(frame[name])) is not None}
    inputs = max(len(ordered), 1)
    most_curves = np.clip(min(int(4 * max(w.sum() / 200, 1) ** 0.52), 160 // inputs - 1), 4, 12)
    most_curves = int(np.clip(max(300, w.sum() / 25) // inputs - 1, 0, most_curves))
    basis = []
    for name in frame:
        seen = frame[name].notna().to_numpy()
        if name not in ordered:
            for level in frame[name].dropna().unique():
                at = (frame[name] == level).to_numpy()
                values = np.where(seen, at - w[at].sum() / w[seen].sum(), 0.0)
                basis.append(Column("level", name, values, offset=0.9))
        elif frame[name].nunique() > 1:
            side = {"+": 1, "-": -1, None: 0}[directions.get(name)]
            basis += line_and_curves(name, ordered[name], w, most_curves, side)
        if not seen.all():
            basis.append(Column("blank", name, ~seen - w[~seen].sum() / w.sum(), offset=0.2))
    return basis


def with_prior(basis, G, p):
    """(6) to (8): the design's columns with their variances a, and the shared effects' loadings."""
    straight = [i for i, column in enumerate(basis) if column.kind != "curve"]
    R = np.zeros_like(G)
    for i, k in product(straight, straight):
        if basis[i].group != basis[k].group:
            R[i, k] = G[i, k] / np.sqrt(G[i, i] * G[k, k])
    columns = []
    for column in basis:
        members = [i for i in straight if basis[i].group == column.group]
        offset = np.mean([0.9 * np.log(1 + R[i] @ R[i]) + basis[i].offset for i in members])
        columns.append(replace(column, offset=offset))

    values, vectors = np.linalg.eigh(R)
    boost = np.array([1.4 if column.kind in ("level", "blank") else 1.0 for column in basis])
    axes = [boost * vectors[:, k] * np.sqrt(max(values[k] - 0.2, 0)) for k in (-1, -2)]
    loadings = np.column_stack([*axes, [c.tail for c in basis], [c.side for c in basis]])
    shared = np.column_stack([column.values for column in basis]) @ loadings
    columns += [
        Column("shared", "first axis", shared[:, 0], offset=-0.75),
        Column("shared", "second axis", shared[:, 1], offset=-0.75),
        Column("shared", "long tails", shared[:, 2], offset=-2.2),
        Column("shared", "directions", shared[:, 3], offset=-2.0, side=int(loadings[:, 3].any())),
    ]
    return [replace(c, a=np.exp(-1.5 - 0.7 * np.log(p / 2) + c.offset)) for c in columns], loadings


def grid_normal(mean, sd):
    density = np.exp(-0.5 * ((GRID - mean) / sd) ** 2) + 1e-12
    return density / density.sum()


def hyperprior():
    """(10): for each value of (μ, even, γ), its log probability and the log prior of a group's [ℓ, k]."""
    chances, tables = [], []
    for i, even, gamma in product(range(-2, 3), (False, True), (-2.3 - 0.8, -2.3 + 0.8)):
        of_l = grid_normal(0.8 * i + 1.1, 0.6) if even else grid_normal(0.8 * i, 1.9)
        of_k = np.array([grid_normal(np.clip(gamma + 1.2 * ell, -7, 4), 0.7) for ell in GRID])
        chances.append(-(i**2) / 2 - 0.5 * even)
        tables.append(np.log(of_l[:, None] * of_k))
    return np.array(chances), np.array(tables)


def log_likelihood(fit, log_odds):
    """(11)"""
    return fit.w @ (fit.y * log_odds - np.logaddexp(0, log_odds))


def residuals_and_variances(fit):
    risk = expit(fit.X @ fit.beta)
    return fit.w * (fit.y - risk), fit.w * risk * (1 - risk)


def newton(fit, steps):
    """(12)"""
    X, precision, shift = fit.X, np.diag(fit.tau), fit.nu
    for d, tau, nu in fit.claim_sites:
        precision, shift = precision + tau * np.outer(d, d), shift + nu * d

    def objective(beta):
        return log_likelihood(fit, X @ beta) + shift @ beta - 0.5 * beta @ precision @ beta

    for _ in range(steps):
        residuals, V = residuals_and_variances(fit)
        cov = np.linalg.inv((X.T * V) @ X + precision)
        step = cov @ (X.T @ residuals + shift - precision @ fit.beta)
        while objective(fit.beta + step) < objective(fit.beta) - 1e-10:  # a fall beyond rounding
            step = step / 2
        fit = replace(fit, beta=fit.beta + step, cov=cov)
    return fit


def first_fit(columns, y, w):
    """The starting sites, and one Newton step."""
    tau = np.array([1 / 50, *(1 / (c.a * np.exp(-2.3) if c.kind == "curve" else c.a) for c in columns)])
    columns = [Column("intercept", None, np.ones(len(y))), *columns]
    nu = 0.5 * np.sqrt(tau) * [column.side for column in columns]
    beta = np.zeros(len(columns))
    beta[0] = logit(w @ y / w.sum())
    return newton(Fit(columns, y, w, tau, nu, beta), 1)


def cavity(fit):
    """(13)"""
    return np.maximum(1 / np.diag(fit.cov) - fit.tau, 0), fit.beta / np.diag(fit.cov) - fit.nu


def on_grid(column, s, q):
    """(9), (14): one coefficient's log Z, mean and variance for each prior variance."""
    v = column.a * (np.array([1e-6, 0.3, 1, 4]) if column.kind == "step" else np.exp(GRID))
    variance = v / (1 + v * s)
    mean = q * variance
    log_z = 0.5 * q * mean + 0.5 * np.log(variance / v)
    if not column.side:
        return log_z, mean, variance
    z = column.side * mean / np.sqrt(variance)
    ratio = np.exp(log_phi(z) - log_ndtr(z))
    cut_mean = mean + column.side * np.sqrt(variance) * ratio
    return log_z + np.log(2) + log_ndtr(z), cut_mean, variance * (1 - ratio * (ratio + z))


def update_sites(fit, delta):
    """(13) to (16), and (26)"""
    s, q = cavity(fit)
    learnt = {i: c for i, c in enumerate(fit.columns) if c.kind not in ("intercept", "product", "pair")}
    moments = {i: on_grid(column, s[i], q[i]) for i, column in learnt.items()}
    chances, tables = hyperprior()
    joint = {column.group: tables.copy() for column in learnt.values() if column.kind != "step"}
    # [shared unknowns, ℓ, k]
    for i, column in learnt.items():
        if column.kind == "step":
            continue
        joint[column.group] += moments[i][0][None, :] if column.kind == "curve" else moments[i][0][:, None]
    shared = softmax(chances + sum(logsumexp(table, axis=(1, 2)) for table in joint.values()))

    tau, nu = fit.tau.copy(), fit.nu.copy()
    for i, column in learnt.items():
        if column.kind == "step":
            chance = softmax(moments[i][0] + [0, *[column.offset - np.log(3)] * 3])
        else:
            posterior = np.tensordot(shared, softmax(joint[column.group], axis=(1, 2)), 1)
            chance = posterior.sum(axis=0 if column.kind == "curve" else 1)
        _, mean, variance = moments[i]
        new_tau = max(
            1 / (chance @ variance) - s[i], (1 / 4 if column.kind == "step" else np.exp(-4)) / column.a
        )
        new_nu = (chance @ mean) * (new_tau + s[i]) - q[i] if column.side else 0.0
        tau[i] = fit.tau[i] ** (1 - delta) * new_tau**delta
        nu[i] = tau[i] * ((1 - delta) * fit.nu[i] / fit.tau[i] + delta * new_nu / new_tau)
    return replace(fit, tau=tau, nu=nu)


def rounds(fit, many, update_claims=lambda fit: fit):
    for k in range(many):
        fit = update_claims(update_sites(fit, 1.0 if k == 0 else 0.7))
        fit = newton(fit, 2 if k == many - 1 else 1)
    return fit


def discount_repeats(fit, ids):
    """(17)"""
    clients = [np.flatnonzero(ids == client) for client in pd.unique(ids)]
    P = sum(len(rows) * (len(rows) - 1) for rows in clients)
    if P == 0:
        return fit
    e = (fit.y - expit(fit.X @ fit.beta)) * np.sqrt(fit.w)
    within = sum(e[rows].sum() ** 2 for rows in clients) - e @ e
    rho = np.clip(within / (P * np.mean(e**2)) - np.sqrt(2 / P), 0, 1)
    w = fit.w.copy()
    for rows in clients:
        w[rows] /= 1 + (len(rows) - 1) * rho
    return rounds(newton(replace(fit, w=w), 1), 4)


def candidates(fit):
    """(18): a column for each pair of lines, with its prior log odds as its offset."""
    pairs = list(combinations([i for i, column in enumerate(fit.columns) if column.kind == "line"], 2))
    columns = []
    for pair in pairs:
        a, b = (fit.columns[i] for i in pair)
        odds = -np.log(len(pairs) + 150) - 2 * ((len(a.table) == 2) + (len(b.table) == 2))
        columns.append(
            Column(
                "product", (a.input, b.input), a.values * b.values, parts=[(1.0, a.name, b.name)], offset=odds
            )
        )
    return columns


def products_of(fit):
    return {column.input: i for i, column in enumerate(fit.columns) if column.kind == "product"}


def unused(fit, pairs):
    """(19): the pairs that are not in the fit, with their S, I and o."""
    residuals, V = residuals_and_variances(fit)
    used = products_of(fit)
    pairs = [pair for pair in pairs if pair.input not in used]
    S, information = [residuals @ p.values for p in pairs], [V @ p.values**2 for p in pairs]
    return pairs, np.array(S), np.array(information), np.array([pair.offset for pair in pairs])


def log_bf(S, information, v):
    """(19)"""
    return 0.5 * S**2 * v / (1 + v * information) - 0.5 * np.log(1 + v * information)


def pick(fit, pairs):
    """(20): one turn's picks, each with its gain and its prior log odds."""
    pairs, S, information, o = unused(fit, pairs)
    short = np.argsort(-(log_bf(S, information, 0.5) + o))[:12]
    pairs, S, o = [pairs[k] for k in short], S[short], o[short]
    Q, V, X = np.column_stack([pair.values for pair in pairs]), residuals_and_variances(fit)[1], fit.X
    J = (Q.T * V) @ Q - ((Q.T * V) @ X) @ fit.cov @ ((X.T * V) @ Q)
    picks, left, already = [], list(range(len(pairs))), len(products_of(fit))
    while left and already + len(picks) < 6:
        gains = log_bf(S, np.diag(J), 0.5) + o + (np.log(10) if already else 0)
        k = max(left, key=gains.item)
        if picks and gains[k] < 15:
            break
        picks.append((pairs[k], gains[k], o[k] + (np.log(10) if already or picks else 0)))
        left.remove(k)
        S, J = S - J[k] * S[k] / (J[k, k] + 1 / 0.5), J - np.outer(J[k], J[k]) / (J[k, k] + 1 / 0.5)
    return picks


def log_evidence(fit):
    """(21)"""
    sites = fit.nu * fit.beta - 0.5 * fit.tau * fit.beta**2 + 0.5 * np.log(fit.tau)
    return log_likelihood(fit, fit.X @ fit.beta) + sites.sum() + 0.5 * np.linalg.slogdet(fit.cov)[1]


def search(start, pairs):
    """(18) to (21): the search's own fit of the best set, and its Λ."""
    growth = [0 if column.kind in ("intercept", "curve") else 2.5 * column.a for column in start.columns]
    tau = 1 / (1 / start.tau + growth)
    fit = best = newton(replace(start, tau=tau, nu=start.nu / start.tau * tau), 2)
    odds = best_odds = 0.0
    while len(products_of(fit)) < min(6, len(pairs)):
        picks, gains, priors = zip(*pick(fit, pairs), strict=True)
        if odds + max(gains) < best_odds - 3:
            break
        zeros = np.zeros(len(picks))
        sites = {"tau": np.r_[fit.tau, zeros + 1 / 0.5], "nu": np.r_[fit.nu, zeros]}
        grown = newton(replace(fit, columns=[*fit.columns, *picks], beta=np.r_[fit.beta, zeros], **sites), 3)
        odds += sum(priors) + log_evidence(grown) - log_evidence(fit)
        fit = grown
        if odds > best_odds:
            best, best_odds = fit, odds
    return best, best_odds


def keep_products(start, found, odds):
    """(22)"""
    zeros = np.zeros(len(products_of(found)))
    if not len(zeros):
        return start
    v = 2 * (1 - np.exp(-(odds + 0.1) / 12))
    return rounds(
        newton(replace(found, tau=np.r_[start.tau, zeros + 1 / v], nu=np.r_[start.nu, zeros]), 1), 3
    )


def missed_products(found, pairs):
    """(39)"""
    _, S, information, o = unused(found, pairs)
    D = np.sum(1 - found.tau * np.diag(found.cov))
    reduced = information * max(1 - 1.6 * D / found.w.sum(), 0.1)
    variance = 0.3 / (1 + 0.3 * reduced)
    sizes = (variance + variance**2 * S**2) * information / residuals_and_variances(found)[1].sum()
    chances, totals = [], []
    for r in (0.1, 1, 4, 12, 30, 80):
        log_odds = np.log(r) + o + log_bf(S, reduced, 0.3)
        ratios = np.logaddexp(0, log_odds) - np.log1p(r * np.exp(o))
        chances.append(len(products_of(found)) * np.log(r) + ratios.sum())
        totals.append(expit(log_odds) @ sizes)
    return softmax(chances) @ totals


def basis_part(fit, loadings, w):
    """The basis columns, G, and their coefficients' mean and covariance with the shared effects added in."""
    part, fold = slice(1, 1 + len(loadings)), folding(fit, loadings)[1 : 1 + len(loadings)]
    B = fit.X[:, part]
    return fit.columns[part], (B.T * w) @ B / w.sum(), fold @ fit.beta, fold @ fit.cov @ fold.T


def measures(fit, loadings, w):
    """(23): strength, caution and what is negligible."""
    _, G, beta, _ = basis_part(fit, loadings, w)
    smaller = min(fit.w @ fit.y, fit.w @ (1 - fit.y))
    return np.log(beta @ G @ beta + 0.3), (20 / smaller) ** 2, 0.0002 * max(fit.w.sum() - 2000, 0)


def best_step(fit, name, raw, v, tightening):
    """(24), (25): the log BF, the ramp's ends, and the prior probability of its gaps."""
    seen = ~np.isnan(raw)
    own = [i for i, c in enumerate(fit.columns) if c.input == name and c.kind in ("line", "curve", "step")]
    u, w, (e, V) = raw[seen], fit.w[seen], (part[seen] for part in residuals_and_variances(fit))
    B = np.column_stack([np.ones(len(u)), fit.X[np.ix_(seen, own)]])
    tau = np.r_[0, [fit.tau[i] * (tightening if fit.columns[i].kind == "curve" else 1) for i in own]]
    inverse = np.linalg.inv((B.T * V) @ B + np.diag(tau))
    e = e - V * (B @ inverse @ (B.T @ e + np.r_[0, fit.nu[own]] - tau * np.r_[0, fit.beta[own]]))
    values, line = np.unique(u), fit.columns[own[0]]
    z = u > values[:-1, None]
    shared = z @ (V[:, None] * B)
    evidence = log_bf(z @ e, z @ V - np.sum(shared @ inverse * shared, axis=1), v)
    r = np.array([w[u < x].sum() + 0.5 * w[u == x].sum() for x in values]) / w.sum()
    prior = np.diff(
        0.9 * np.interp(values, line.knots, line.table) / (line.table[-1] - line.table[0]) + 0.1 * r
    )
    prior /= prior.sum()
    passed = np.cumsum(softmax(evidence + np.log(prior)))
    first, last = np.argmax(passed > 0.15), np.argmax(passed >= 0.85)
    return logsumexp(evidence, b=prior), values[[first, last + 1]], prior[first : last + 1].sum()


def add_steps(fit, loadings, frame, w):
    """The section on steps, and their allowance in (40)."""
    raws = {name: u for name in frame if (u := as_ordered(frame[name])) is not None}
    among = [name for name in raws if frame[name].nunique() >= 7]
    if not among:
        return fit, loadings, 0.0
    strength, caution, negligible = measures(fit, loadings, w)
    v, o, latest = 4.5 * np.exp(0.3 * strength), 0.2 - 0.7 * np.log(len(among)), {}
    for tightening in (3, 1, 1):
        found = {name: best_step(fit, name, raws[name], v, tightening) for name in among}
        latest |= {name: step[0] for name, step in found.items()}
        found = {name: step for name, step in found.items() if step[0] > 0.5 + caution + negligible}
        for name, (_, ends, share) in found.items():
            own = [i for i, c in enumerate(fit.columns) if c.input == name and c.kind != "blank"]
            ramp, at = np.ma.masked_invalid(np.interp(raws[name], ends, [0, 1])), own[-1] + 1
            mean, odds = np.ma.average(ramp, weights=w), o + np.log(min(share / 0.7, 1))
            table, side = np.array([-mean, 1 - mean]), fit.columns[own[0]].side
            step = Column("step", name, (ramp - mean).filled(0), table, ends, None, odds, side, a=v)
            tau = fit.tau * [tightening if (c.input, c.kind) == (name, "curve") else 1 for c in fit.columns]
            sites = {"tau": np.insert(tau, at, 1 / v), "nu": np.insert(fit.nu, at, 0)}
            columns = [*fit.columns[:at], step, *fit.columns[at:]]
            fit = replace(fit, columns=columns, beta=np.insert(fit.beta, at, 0), **sites)
            loadings = np.insert(loadings, at - 1, 0, axis=0)
        if found:
            fit = rounds(newton(fit, 1), 1)
        among = [name for name, step in found.items() if step[0] > 4]
    b = np.minimum(list(latest.values()), 4)
    return (
        fit,
        loadings,
        16 * expit(o + b) @ (np.maximum(b, 0) + 0.2) / (residuals_and_variances(fit)[1].sum() + 1),
    )


@dataclass
class Candidate:
    """A pair. Each of its functions is a matrix of weights on the products of the two inputs' columns."""

    first: list
    second: list
    functions: np.ndarray
    variances: np.ndarray  # v of (28), by ℓ
    S: np.ndarray = None
    information: np.ndarray = None
    places: list = None  # of its columns in the fit, once it is chosen

    def values(self, functions):
        left, right = (np.column_stack([c.values for c in side]) for side in (self.first, self.second))
        return np.einsum("ia,fab,ib->if", left, functions, right, optimize=True)

    def site(self, mean_variance):
        return np.maximum(1 / (mean_variance + 1e-9) - self.information, 1 / self.variances[-1])


def pair_candidates(fit, loadings, frame, w, F):
    """(27), (28)"""
    basis, G, beta, cov = basis_part(fit, loadings, w)
    sizes, sides = {}, {}
    for name in frame:
        if not pd.api.types.is_numeric_dtype(frame[name]) and frame[name].nunique() > 30:
            continue
        own = [i for i, column in enumerate(basis) if column.input == name]
        M, g = (np.outer(beta, beta) + 4 * cov)[np.ix_(own, own)], G[np.ix_(own, own)]
        D = np.diag([{"curve": 0.6, "step": 0}.get(basis[i].kind, 1) for i in own])
        sizes[name] = np.trace(M @ g)
        root = np.linalg.cholesky(
            0.3 * M / sizes[name] + 0.7 * D / np.trace(D @ g) + 1e-10 * np.eye(len(own))
        )
        variances, axes = np.linalg.eigh(root.T @ g @ root)
        kept = [side for side in zip(variances, (root @ axes).T, strict=True) if side[0] > 1e-9][-12:]
        sides[name] = [basis[i] for i in own], kept
    sizes = {name: size for name, size in sizes.items() if size >= min(sorted(sizes.values())[-24:])}
    total, pairs = sum(sizes.values()), []
    h = {name: (np.sqrt(size * len(sizes) / total) + 0.2) / 1.2 for name, size in sizes.items()}
    for a, b in combinations(sizes, 2):
        best = sorted(product(sides[a][1], sides[b][1]), key=lambda two: -two[0][0] * two[1][0])[:F]
        v = np.exp(np.arange(-3, 5) - 1.4) * h[a] * h[b] * np.sqrt(total) / len(sizes)
        pairs.append(
            Candidate(sides[a][0], sides[b][0], np.array([np.outer(x[1], z[1]) for x, z in best]), v)
        )
    return pairs


def kinds_of_table(P, strength):
    """Each kind's prior log odds, and its probabilities of each ℓ and then of absence."""
    rates, means = [1 / (P + 30), 4 / (P + 30), 0.2, 0.2, 1, 1, 1], [3, 3, 1, 2.5, -1, 0, 1]
    shapes = [softmax(-0.5 * ((np.arange(-3, 5) - mean) / 1.3) ** 2) for mean in means]
    chances = np.array([[*(rate * shape), 1 - rate] for rate, shape in zip(rates, shapes, strict=True)])
    return np.array([-1, -2, -1, -1.5, -1, -1, -1.5]) + min(strength - 1, 0), chances


def weigh_pairs(pairs, kinds, scale=1.0):
    """(29), (30), (32): each pair's E[ṽ] and gain, and the kinds' posterior log odds."""
    log_odds, chances = kinds
    v = [np.r_[pair.variances, 0][:, None] for pair in pairs]
    evidence = np.array([log_bf(p.S, scale * p.information, v[k]).sum(axis=1) for k, p in enumerate(pairs)])
    marginals = logsumexp(evidence[:, None, :], b=chances, axis=2)
    log_odds = log_odds + marginals.sum(axis=0)
    with np.errstate(divide="ignore"):
        posteriors = softmax(log_odds) @ np.exp(
            evidence[:, None, :] + np.log(chances) - marginals[:, :, None]
        )
    means = [posteriors[k] @ (v[k] / (1 + v[k] * scale * p.information)) for k, p in enumerate(pairs)]
    return means, [(mean * p.S) ** 2 @ p.information for mean, p in zip(means, pairs, strict=True)], log_odds


def take_cavities(pairs, fit):
    s, q = cavity(fit)
    for pair in pairs:
        if pair.places:
            pair.S, pair.information = q[pair.places], s[pair.places]


def move_all_sites(fit, at, pairs, means):
    fit = replace(update_sites(at, 0.7), beta=fit.beta)
    for pair, mean in zip(pairs, means, strict=True):
        if pair.places:
            fit.tau[pair.places] = fit.tau[pair.places] ** 0.3 * pair.site(mean) ** 0.7
    return fit


def add_pairs(fit, loadings, frame, w):
    """The section on pairs."""
    n, (strength, caution, negligible) = fit.w.sum() / 148, measures(fit, loadings, w)
    F, N = min(ceil(12 * n**0.4), 24), min(ceil(6 * n**0.7), 24)
    least, turns = max(0.01, 0.00003 * fit.w.sum()) + negligible, 2 if N > 8 else 1
    if not (pairs := pair_candidates(fit, loadings, frame, w, F)):
        return fit
    kinds = kinds_of_table(len(pairs), strength)
    for turn in range(1, turns + 1):
        X, (e, V) = fit.X, residuals_and_variances(fit)
        for pair in pairs:
            Q = pair.values(pair.functions)
            pair.S, pair.information = e @ Q, V @ Q**2
        gains = weigh_pairs(pairs, kinds, 0.7)[1]
        short = [k for k in np.argsort(gains)[::-1] if not pairs[k].places and gains[k] > least / 2][: 2 * N]
        if not short:
            break
        cov = np.linalg.inv((X.T * V) @ X + np.diag(fit.tau))
        delta = cov @ (X.T @ e + fit.nu - fit.tau * fit.beta)
        at, before, turned = replace(fit, beta=fit.beta + delta, cov=cov), 0.0, {}
        for k in short:
            pair, Q = pairs[k], pairs[k].values(pairs[k].functions)
            shared, before = (Q.T * V) @ X, before + pair.information.sum()
            pair.information, axes = np.linalg.eigh((Q.T * V) @ Q - shared @ cov @ shared.T)
            pair.S, turned[k] = (pair.S - shared @ delta) @ axes, np.tensordot(axes.T, pair.functions, 1)
        for k in set(range(len(pairs))) - set(short):
            pairs[k].information *= sum(pairs[i].information.sum() for i in short) / before
        take_cavities(pairs, at)
        means, gains, log_odds = weigh_pairs(pairs, kinds)
        if turn == 1:
            if logsumexp(log_odds) < caution + 0.6 * np.log(max(n, 1)):
                break
            kinds = np.zeros(1), softmax(log_odds)[None] @ kinds[1]
        room = ceil(N * turn / turns) - sum(bool(pair.places) for pair in pairs)
        kept = {k: means[k] * pairs[k].information > 0.03 for k in short}
        best = [
            k for k in sorted(short, key=lambda k: -gains[k])[:room] if gains[k] > least and kept[k].any()
        ]
        if not best:
            break
        if turn == 2:
            fit = move_all_sites(fit, at, pairs, means)
        for k in best:
            fit = with_pair(fit, pairs[k], turned[k][kept[k]], pairs[k].site(means[k])[kept[k]])
        fit = newton(fit, 2)
    if not any(pair.places for pair in pairs):
        return fit
    take_cavities(pairs, fit)
    return newton(move_all_sites(fit, fit, pairs, weigh_pairs(pairs, kinds)[0]), 2)


def with_pair(fit, pair, functions, tau):
    names, zeros = list(product(pair.first, pair.second)), np.zeros(len(tau))
    columns = [
        Column(
            "pair",
            (pair.first[0].input, pair.second[0].input),
            values,
            parts=[(weight, a.name, b.name) for weight, (a, b) in zip(function.ravel(), names, strict=True)],
        )
        for function, values in zip(functions, pair.values(functions).T, strict=True)
    ]
    pair.places = list(range(len(fit.beta), len(fit.beta) + len(tau)))
    sites = {"tau": np.r_[fit.tau, tau], "nu": np.r_[fit.nu, zeros]}
    return replace(fit, columns=[*fit.columns, *columns], beta=np.r_[fit.beta, zeros], **sites)


def folding(fit, loadings):
    """(8): the matrix that adds the shared effects into the basis coefficients, and then drops them."""
    size, fold = len(loadings), np.eye(len(fit.beta))
    fold[1 : 1 + size, 1 + size : 5 + size] = loadings
    return np.delete(fold, range(1 + size, 5 + size), axis=0)


def factor_shares(frame, basis, factors):
    """(1): each factor's share of each basis column."""
    groups = {name: getattr(factor, "inputs", factor) for name, factor in factors.items()}
    groups |= {name: [name] for name in frame if not any(name in inputs for inputs in groups.values())}
    homes = np.array([sum(column.input in inputs for inputs in groups.values()) for column in basis])
    return {name: [column.input in inputs for column in basis] / homes for name, inputs in groups.items()}


def has_evidence(beta, cov, form):
    """(41), multiplied through by σ."""
    return beta @ form @ beta > max(1.645 * np.sqrt(beta @ form @ cov @ form @ beta), 1e-18)


@dataclass
class Claim:
    """dᵀβ > b, where b = constant + in_spreads × σ, and the variance of the factor's score is βᵀ form β."""

    statement: int
    d: np.ndarray
    form: np.ndarray
    constant: float = 0.0
    in_spreads: float = 0.0

    def bound_and_blur(self, beta, cov):
        """(33), (34)"""
        sigma = np.sqrt(beta @ self.form @ beta + np.sum(self.form * cov))
        return self.constant + self.in_spreads * sigma, 0.4 * sigma


def claims_of(knowledge, factors, ids, scores, forms):
    """The page's table of claims. A factor's score by row is scores[factor] @ β."""
    claims = []
    for k, said in enumerate(knowledge):
        rows, form = scores[said.factor], forms[said.factor]
        if isinstance(said, Riskier):
            d = rows[ids == said.riskier].mean(axis=0) - rows[ids == said.safer].mean(axis=0)
            claims.append(Claim(k, d, form))
            continue
        d = rows[ids == said.client].mean(axis=0)
        if isinstance(said, KnownLevel):
            levels = list(getattr(factors.get(said.factor), "levels", None) or LEVELS)
            i, n = levels.index(said.level) + 1, len(levels)
            both = Claim(k, d, form, 0, ndtri((i - 1) / n)), Claim(k, -d, form, 0, -ndtri(i / n))
            claims += [claim for claim in both if np.isfinite(claim.in_spreads)]
        else:
            claims += [Claim(k, d, form, said.value, -0.6), Claim(k, -d, form, -said.value, -0.6)]
    return claims


def hear(m, v, b, blur, error):
    """(35): Z, λ, κ and T."""
    T = v + blur**2
    z = (m - b) / np.sqrt(T)
    Z = error + (1 - 2 * error) * ndtr(z)
    lam = (1 - 2 * error) * np.exp(log_phi(z)) / Z
    return Z, lam, lam * (lam + z), T


def log_chance_of_claims(claims, beta, cov, error):
    """(35), one claim after another."""
    fixed = [(claim.d, *claim.bound_and_blur(beta, cov)) for claim in claims]
    keys = [0.001 * (d @ beta - b) - d @ cov @ d / blur**2 for d, b, blur in fixed]
    # Under the second account a middle level's two claims tie exactly. The first in the table goes first.
    order = np.argsort(keys + 1e-12 * np.arange(len(keys)))
    total = 0.0
    for d, b, blur in (fixed[k] for k in order):
        along = cov @ d
        Z, lam, kappa, T = hear(d @ beta, d @ along, b, blur, error)
        beta, cov = beta + along * lam / np.sqrt(T), cov - np.outer(along, along) * kappa / T
        total += np.log(Z)
    return total


def weigh_accounts(fit, claims):
    """The table of accounts: α, and the posterior mean of ε under the first."""
    first, second = (
        np.log(ERROR_PRIOR) + [log_chance_of_claims(claims, beta, cov, error) for error in ERROR_RATES]
        for beta, cov in [(fit.beta, fit.cov), (np.zeros(len(fit.beta)), np.diag(1 / fit.tau))]
    )
    chances = np.array([logsumexp(first), logsumexp(second), len(claims) * np.log(0.5)])
    return softmax(np.log([0.6, 0.1, 0.3]) + chances)[0], softmax(first) @ ERROR_RATES


def update_claim_sites(fit, claims, errors):
    """(36)"""
    sites = []
    for claim, error, (d, tau, nu) in zip(claims, errors, fit.claim_sites, strict=True):
        v = 1 / (1 / (d @ fit.cov @ d) - tau)
        m = v * (d @ fit.beta / (d @ fit.cov @ d) - nu)
        _, lam, kappa, T = hear(m, v, *claim.bound_and_blur(fit.beta, fit.cov), error)
        new_tau = max(kappa, 0) / (T - max(kappa, 0) * v)
        new_nu = new_tau * m + (1 + new_tau * v) * lam / np.sqrt(T)
        sites.append((d, tau + 0.6 * (new_tau - tau), nu + 0.6 * (new_nu - nu)))
    return replace(fit, claim_sites=sites)


def with_statements(fit, claims, experts):
    """(37): the mixture's mean and covariance, and the trust in each expert. `experts` goes by statement."""
    alpha, error = {}, {}
    for name in set(experts):
        alpha[name], error[name] = weigh_accounts(fit, [c for c in claims if experts[c.statement] == name])
    heard = {name: a if len(alpha) <= 4 else round(4 * a) / 4 for name, a in alpha.items()}
    beta, second = 0, 0
    # A uniform draw u decides who is heard: each expert whose α is above it.
    for low, high in pairwise(sorted({0, 1, *heard.values()})):
        own, told = [c for c in claims if heard[experts[c.statement]] > (low + high) / 2], fit
        if own:
            errors = [error[experts[claim.statement]] for claim in own]
            told = replace(fit, claim_sites=[(claim.d, 0.0, 0.0) for claim in own])
            told = rounds(told, 6, partial(update_claim_sites, claims=own, errors=errors))
        beta = beta + (high - low) * told.beta
        second = second + (high - low) * (told.cov + np.outer(told.beta, told.beta))
    return beta, second - np.outer(beta, beta), {name: alpha[name] * (1 - 2 * error[name]) for name in alpha}


def ranked_pairs(columns, beta, w):
    """The inputs of each pair that stays on the card, the largest first."""
    values, tables = {column.name: column.values * np.sqrt(w / w.sum()) for column in columns}, {}
    for column, coefficient in zip(columns, beta, strict=True):
        for weight, a, b in column.parts or ():
            table = tables.setdefault(column.input, {})
            table[a, b] = table.get((a, b), 0.0) + coefficient * weight
    spreads = {}
    for inputs, table in tables.items():
        left, right = (np.array([values[names[k]] for names in table]) for k in (0, 1))
        weights = np.array(list(table.values()))
        spreads[inputs] = np.sqrt(weights @ (left @ left.T * (right @ right.T)) @ weights)
    return sorted((inputs for inputs in spreads if spreads[inputs] > 0.03), key=lambda k: -spreads[k])


def cells_of(columns, name):
    """By name, each of an input's columns at every knot, or else at every level, and then at blank."""
    own = [column for column in columns if column.input == name]
    knots = np.unique(np.concatenate([[], *(c.knots for c in own if c.knots is not None)]))
    if not len(knots):
        rows = np.unique([*np.column_stack([c.values for c in own]), np.zeros(len(own))], axis=0)
        return {c.name: cells for c, cells in zip(own, rows.T, strict=True)}
    return {
        c.name: np.r_[np.full(len(knots), c.values.min()), c.values.max()]
        if c.kind == "blank"
        else np.r_[np.interp(knots, c.knots, c.table), 0]
        for c in own
    }


def hold_directions(columns, beta, cov):
    """(38), for the columns that are left once the shared effects are folded in."""
    rows = []
    for line in (column for column in columns if column.kind == "line" and column.side):
        rises = {
            name: line.side * np.diff(cells[:-1]) for name, cells in cells_of(columns, line.input).items()
        }
        segments = len(rises[line.name])
        slopes = np.column_stack([rises.get(column.name, np.zeros(segments)) for column in columns])[:, None]
        for inputs in {column.input for column in columns if column.parts and line.input in column.input}:
            cells = cells_of(columns, inputs[inputs[0] == line.input])
            joint = np.zeros((segments, len(next(iter(cells.values()))), len(columns)))
            for k, column in enumerate(columns):
                for weight, a, b in column.parts if column.input == inputs else ():
                    joint[:, :, k] += weight * np.outer(
                        *((rises[a], cells[b]) if a in rises else (rises[b], cells[a]))
                    )
            slopes = (slopes[:, :, None] + joint[:, None]).reshape(segments, -1, len(columns))
        rows += list(slopes.reshape(-1, len(columns)))
    if not rows:
        return beta
    # The dual of the problem is non-negative least squares in the constraints' multipliers.
    A, root = np.array(rows), np.linalg.cholesky(cov)
    return beta + cov @ A.T @ nnls(root.T @ A.T, -np.linalg.solve(root, beta))[0]


def opposed_directions(fit):
    s, q = cavity(fit)
    lines = [(i, column) for i, column in enumerate(fit.columns) if column.kind == "line"]
    return [line.input for i, line in lines if line.side * q[i] < -2 * np.sqrt(s[i])]


@dataclass
class Reference:
    """What a user sees of a fit. Risks and 90% intervals are for the training rows."""

    risks: np.ndarray
    intervals: np.ndarray
    spreads: dict
    evidence: dict
    interactions: list
    trust: float
    trusts: dict
    disputed: list
    opposed: list


def reference_fit(
    frame, y, factors=None, directions=None, knowledge=None, interactions=True, ids=None, sample_weight=None
):
    """The whole page, in its order. Statements name clients by `ids`, or else by the frame's index."""
    w = np.ones(len(frame)) if sample_weight is None else np.asarray(sample_weight, float)
    ids, factors = np.asarray(frame.index if ids is None else ids), factors or {}
    basis = basis_of(frame, w, directions or {})
    B = np.column_stack([column.values for column in basis])
    G = (B.T * w) @ B / w.sum()
    columns, loadings = with_prior(basis, G, frame.shape[1])
    fit = rounds(first_fit(columns, np.asarray(y, float), w), 4)
    fit = discount_repeats(rounds(fit, 2 if measures(fit, loadings, w)[0] > 1.2 else 0), ids)

    missed = 0.0
    if interactions and (pairs := candidates(fit)):
        found, odds = search(fit, pairs)
        fit, missed = keep_products(fit, found, odds), missed_products(found, pairs)
    fit, loadings, doubt = add_steps(fit, loadings, frame, w)
    if interactions:
        fit = add_pairs(fit, loadings, frame, w)

    basis, G, *_ = basis_part(fit, loadings, w)
    B, part = np.column_stack([column.values for column in basis]), slice(1, 1 + len(basis))
    fold, shares = folding(fit, loadings), factor_shares(frame, basis, factors)
    beta, cov, trust, trusts, claims = fit.beta, fit.cov, None, {}, []
    maps = {name: share[:, None] * fold[part] for name, share in shares.items()}  # from β to β_f
    forms = {name: to_factor.T @ G @ to_factor for name, to_factor in maps.items()}
    if knowledge:
        claims = claims_of(knowledge, factors, ids, {name: B @ maps[name] for name in maps}, forms)
        beta, cov, trusts = with_statements(fit, claims, experts := [said.expert for said in knowledge])
        trust = np.mean([trusts[name] for name in experts])

    columns = [column for column in fit.columns if column.kind != "shared"]
    folded_cov = fold @ cov @ fold.T
    ranked = ranked_pairs(columns, fold @ beta, w)
    columns = [
        replace(c, parts=None, values=0 * c.values) if c.parts and c.input not in ranked else c
        for c in columns
    ]
    folded = hold_directions(columns, fold @ beta, folded_cov)
    final = np.insert(folded, part.stop, np.zeros(4))  # the same card, with the shared effects at 0
    broken = [c for c in claims if c.d @ final < c.bound_and_blur(final, np.zeros_like(cov))[0] - 1e-9]

    X = np.column_stack([column.values for column in columns])
    joint = {c.input: np.array([other.input == c.input for other in columns]) for c in columns if c.parts}
    for inputs, own in list(joint.items()):
        if np.abs(X[:, own] @ folded[own]).max() <= 1e-8:
            X[:, joint.pop(inputs)] = 0.0
    allowances = missed + doubt + 0.005 * folded[part] @ G @ folded[part]  # (39), (40)
    margin = ndtri(0.95) * np.sqrt(np.sum(X @ folded_cov * X, axis=1) + allowances)
    return Reference(
        risks=expit(X @ folded),
        intervals=expit(np.column_stack([X @ folded - margin, X @ folded + margin])),
        spreads={name: np.sqrt(final @ form @ final) for name, form in forms.items()},
        evidence={name: has_evidence(final, cov, form) for name, form in forms.items()},
        interactions=[inputs for inputs in ranked if inputs in joint],
        trust=trust,
        trusts=trusts,
        disputed=sorted({claim.statement for claim in broken}),
        opposed=opposed_directions(fit),
    )
