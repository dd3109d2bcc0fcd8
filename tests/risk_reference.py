"""RiskModel as docs/method.md states it, in slow and plain NumPy: the oracle of test_reference.py.

It was written from that page without sight of the package's code, and is only worth keeping that way: change
it from the page, never from the code. Numbers in brackets are the page's equations. It takes none of the
page's shortcuts, and it expects clean input: no constant columns, copies, periods or blank outcomes.
"""

from dataclasses import dataclass, field, replace
from itertools import combinations, product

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

    kind: str  # intercept, line, curve, level, blank, shared or product
    input: object  # an input's name, a shared effect's name, or a product's two lines
    values: np.ndarray  # by row
    table: np.ndarray = None  # by knot, for lines and curves
    offset: float = 0.0
    side: int = 0  # +1 or -1 for a half-normal
    tail: float = 0.0
    a: float = np.nan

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


def knots_of(u, w):
    """(2)"""
    values = np.unique(u)
    m = len(values)
    if m <= 9:
        return values
    position = np.array([0.5 * w[u <= x].sum() / w.sum() + 0.5 * i / m for i, x in enumerate(values, 1)])
    t = np.linspace(0, 1, 9)
    bounds = 0.012 + 0.976 * (0.25 * t + 0.75 * np.sin(np.pi * t / 2) ** 2)
    # An even number of distinct rows ties exactly at t = ½, and rounding must not count that as greater.
    return np.unique([values[position > bound + 1e-12][0] for bound in bounds])


def line_and_curves(name, raw, weights, most_curves, side):
    """(3), (4), and the line's parts of (6) and (8)."""
    seen = ~np.isnan(raw)
    u, w = raw[seen], weights[seen] / weights[seen].sum()
    knots = knots_of(u, w)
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
    line = Column("line", name, by_row(g), g, -1.2 * 2 / len(np.unique(u)), side, np.tanh(mass @ z**3))

    t = 0.5 * r + 0.5 * (c - c[0]) / (c[-1] - c[0])
    h = np.column_stack([np.sqrt(8) / order * np.cos(np.pi * order * t) for order in range(1, 6)])
    products = hats.T @ np.diag(w) @ hats
    h = h - mass @ h
    h = h - np.outer(g0, g0 @ products @ h)
    components = (h @ np.linalg.eigh(h.T @ products @ h)[1]).T[::-1]
    kept = components[: min(len(knots) - 2, most_curves)]
    return [line, *(Column("curve", name, by_row(table), table) for table in kept)]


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
    most_curves = int(np.clip(max(300, w.sum() / 25) // max(len(ordered), 1) - 1, 0, 4))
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
    v = column.a * np.exp(GRID)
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
    """(13) to (16)"""
    s, q = cavity(fit)
    learnt = {i: c for i, c in enumerate(fit.columns) if c.kind not in ("intercept", "product")}
    moments = {i: on_grid(column, s[i], q[i]) for i, column in learnt.items()}
    chances, tables = hyperprior()
    joint = {column.group: tables.copy() for column in learnt.values()}  # [shared unknowns, ℓ, k]
    for i, column in learnt.items():
        joint[column.group] += moments[i][0][None, :] if column.kind == "curve" else moments[i][0][:, None]
    shared = softmax(chances + sum(logsumexp(table, axis=(1, 2)) for table in joint.values()))

    tau, nu = fit.tau.copy(), fit.nu.copy()
    for i, column in learnt.items():
        posterior = np.tensordot(shared, softmax(joint[column.group], axis=(1, 2)), 1)
        chance = posterior.sum(axis=0 if column.kind == "curve" else 1)
        _, mean, variance = moments[i]
        new_tau = max(1 / (chance @ variance) - s[i], np.exp(-4) / column.a)
        new_nu = (chance @ mean) * (new_tau + s[i]) - q[i] if column.side else 0.0
        tau[i] = fit.tau[i] ** (1 - delta) * new_tau**delta
        nu[i] = tau[i] * ((1 - delta) * fit.nu[i] / fit.tau[i] + delta * new_nu / new_tau)
    return replace(fit, tau=tau, nu=nu)


def rounds(fit, count, update_claims=lambda fit: fit):
    for k in range(count):
        fit = update_claims(update_sites(fit, 1.0 if k == 0 else 0.7))
        fit = newton(fit, 2 if k == count - 1 else 1)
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
        columns.append(Column("product", pair, a.values * b.values, offset=odds))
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
    """(29)"""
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
    """(31), multiplied through by σ."""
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
        """(23), (24)"""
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
    """(25): Z, λ, κ and T."""
    T = v + blur**2
    z = (m - b) / np.sqrt(T)
    Z = error + (1 - 2 * error) * ndtr(z)
    lam = (1 - 2 * error) * np.exp(log_phi(z)) / Z
    return Z, lam, lam * (lam + z), T


def log_chance_of_claims(claims, beta, cov, error):
    """(25), one claim after another."""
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


def update_claim_sites(fit, claims, error):
    """(26)"""
    sites = []
    for claim, (d, tau, nu) in zip(claims, fit.claim_sites, strict=True):
        v = 1 / (1 / (d @ fit.cov @ d) - tau)
        m = v * (d @ fit.beta / (d @ fit.cov @ d) - nu)
        _, lam, kappa, T = hear(m, v, *claim.bound_and_blur(fit.beta, fit.cov), error)
        new_tau = max(kappa, 0) / (T - max(kappa, 0) * v)
        new_nu = new_tau * m + (1 + new_tau * v) * lam / np.sqrt(T)
        sites.append((d, tau + 0.6 * (new_tau - tau), nu + 0.6 * (new_nu - nu)))
    return replace(fit, claim_sites=sites)


def with_statements(fit, claims):
    """(27): the mixture's mean and covariance, and the trust."""
    alpha, error = weigh_accounts(fit, claims)
    told = replace(fit, claim_sites=[(claim.d, 0.0, 0.0) for claim in claims])
    told = rounds(told, 6, lambda now: update_claim_sites(now, claims, error))
    gap = told.beta - fit.beta
    cov = alpha * told.cov + (1 - alpha) * fit.cov + alpha * (1 - alpha) * np.outer(gap, gap)
    return fit.beta + alpha * gap, cov, alpha * (1 - 2 * error)


def hold_directions(columns, beta, cov):
    """(28), for the columns that are left once the shared effects are folded in."""
    rows = []
    for i, line in enumerate(columns):
        if not line.side:
            continue
        products = {k: c.input for k, c in enumerate(columns) if c.kind == "product" and i in c.input}
        partners = [columns[b if a == i else a].table for a, b in products.values()]
        for extremes in product(*[(table.min(), table.max()) for table in partners]):
            slopes = np.zeros((len(line.table) - 1, len(beta)))
            for k, column in enumerate(columns):
                if column.group == line.group:
                    slopes[:, k] = np.diff(column.table)
            for k, extreme in zip(products, extremes, strict=True):
                slopes[:, k] = extreme * np.diff(line.table)
            rows += list(line.side * slopes)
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
    disputed: list
    opposed: list


def reference_fit(
    frame, y, factors=None, directions=None, knowledge=None, interactions=True, ids=None, sample_weight=None
):
    """The whole page, in its order. Statements name clients by `ids`, or else by the frame's index."""
    w = np.ones(len(frame)) if sample_weight is None else np.asarray(sample_weight, float)
    ids, factors = np.asarray(frame.index if ids is None else ids), factors or {}
    basis = basis_of(frame, w, directions or {})
    B, part = np.column_stack([column.values for column in basis]), slice(1, 1 + len(basis))
    G = (B.T * w) @ B / w.sum()
    columns, loadings = with_prior(basis, G, frame.shape[1])
    fit = discount_repeats(rounds(first_fit(columns, np.asarray(y, float), w), 4), ids)

    missed = 0.0
    if interactions and (pairs := candidates(fit)):
        found, odds = search(fit, pairs)
        fit, missed = keep_products(fit, found, odds), missed_products(found, pairs)

    fold, shares = folding(fit, loadings), factor_shares(frame, basis, factors)
    beta, cov, trust, claims = fit.beta, fit.cov, None, []
    maps = {name: share[:, None] * fold[part] for name, share in shares.items()}  # from β to β_f
    forms = {name: to_factor.T @ G @ to_factor for name, to_factor in maps.items()}
    if knowledge:
        claims = claims_of(knowledge, factors, ids, {name: B @ maps[name] for name in maps}, forms)
        beta, cov, trust = with_statements(fit, claims)

    columns = [column for column in fit.columns if column.kind != "shared"]
    folded_cov = fold @ cov @ fold.T
    folded = hold_directions(columns, fold @ beta, folded_cov)
    final = np.insert(folded, part.stop, np.zeros(4))  # the same card, with the shared effects at 0
    broken = [c for c in claims if c.d @ final < c.bound_and_blur(final, np.zeros_like(cov))[0] - 1e-9]

    X = np.column_stack([column.values for column in columns])
    allowances = missed + 0.05 * folded[part] @ G @ folded[part]  # (29), (30)
    margin = ndtri(0.95) * np.sqrt(np.sum(X @ folded_cov * X, axis=1) + allowances)
    return Reference(
        risks=expit(X @ folded),
        intervals=expit(np.column_stack([X @ folded - margin, X @ folded + margin])),
        spreads={name: np.sqrt(final @ form @ final) for name, form in forms.items()},
        evidence={name: has_evidence(final, cov, form) for name, form in forms.items()},
        interactions=[(columns[a].input, columns[b].input) for a, b in products_of(fit)],
        trust=trust,
        disputed=sorted({claim.statement for claim in broken}),
        opposed=opposed_directions(fit),
    )
