"""A simulated portfolio shaped like the paper's study, whose true factor scores and risks are known."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import polars as pl
import tomlkit

from riskcard.errors import RiskcardError
from riskcard.numerics.arrays import Floats, Ints, sigmoid
from riskcard.schema.factors import Factor

_FINANCE = {
    "revenue_growth": (4.0, 7.0, -0.45),
    "earnings_volatility": (18.0, 4.5, 0.3),
    "return_on_assets": (5.5, 4.0, -0.4),
    "expense_growth": (4.5, 5.0, 0.2),
    "operating_margin": (12.0, 6.0, -0.15),
    "debt_to_equity": (1.4, 0.35, 0.25),
    "current_ratio": (1.7, 0.35, -0.1),
    "cash_flow_growth": (3.0, 9.0, -0.1),
    "share_price_change": (6.0, 18.0, 0.0),
}
# By factor, each input's centre, spread and true weight per spread.
_INPUTS = {
    "financial_health": _FINANCE,
    "satisfaction": {
        "overall_satisfaction": (6.6, 1.1, -0.7),
        "service_quality": (6.9, 1.0, -0.3),
        "would_recommend": (6.2, 1.2, -0.2),
    },
    "pricing": {"price_vs_market": (103.0, 9.0, 0.6), "price_increase": (3.0, 2.2, 0.25)},
    "developments": {
        "officer_changes": (0.9, 1.2, 0.4),
        "share_repurchases": (0.4, 1.0, 0.05),
        "restructurings": (0.2, 1.0, 0.4),
    },
    "history": {"prior_rescoping": (0.0, 1.0, 0.45)},
}
_WORDING = {
    "financial_health": ("Financial & Business Performance", ("Strong", "Average", "Under stress")),
    "satisfaction": ("Client Satisfaction", ("High", "Average", "Low")),
    "pricing": ("Pricing", ("Competitive", "Average", "Expensive")),
    "developments": ("Significant Developments", ("Low impact", "Some impact", "High impact")),
    "history": ("Prior Re-scoping", ("No previous re-scoping", "Re-scoped before")),
}
# Growth on borrowed money is no comfort; a profitable client restructures by choice; and so, with cash
# coming in, does one that buys back shares.
_PRODUCTS = {
    ("revenue_growth", "debt_to_equity"): 1.1,
    ("return_on_assets", "restructurings"): -0.9,
    ("cash_flow_growth", "share_repurchases"): -0.9,
}
# Where effects are plain, a few inputs stand out, as they do in practice.
_PLAIN_WEIGHTS = {
    "overall_satisfaction": -1.0,
    "price_increase": 0.6,
    "revenue_growth": -0.6,
    "officer_changes": 0.55,
}
_TEAMS = ("North team", "South team", "Key accounts")
_INTERCEPT = 0.58  # makes 79 in 148 the expected share of events
_SHARED_IN_FACTOR = 0.3  # of an input's variance
_KEPT_OVER_TIME = 0.6
_QUARTERS = [f"Q{quarter} {year}" for year in (2001, 2002, 2003) for quarter in (1, 2, 3, 4)] + ["Q1 2004"]
_TREES = "Alder Aspen Birch Cedar Elm Hazel Juniper Larch Linden Maple Poplar Rowan Spruce Willow"
_TRADES = "Energy Foods Health Logistics Media Retail"


@dataclass(frozen=True, eq=False)
class Simulation:
    """What `simulate` returns: a simulated portfolio, and the truth behind it.

    Attributes
    ----------
    table : polars data frame
        `client`, `quarter`, `annual_revenue`, the inputs and the outcome, `terminated`. Past rows come first,
        then one row per client for the current quarter, with no outcome.
    factor_scores : array
        Each row's true scores, a column per factor.
    risks : array
        Each row's true risk.
    inputs : list of str
    factors, directions : dict
        As `RiskModel` takes them.
    interactions : list of pairs
        The inputs whose products truly bear on the risk.
    spec_text : str
        A spec for the table, in TOML, with a simulated expert's statements.

    Examples
    --------
    >>> import riskcard
    >>> demo = riskcard.simulate()
    >>> len(demo.inputs), demo.factor_scores.shape, demo.interactions[0]
    (18, (232, 5), ('revenue_growth', 'debt_to_equity'))
    """

    table: pl.DataFrame
    factor_scores: Floats  # true, a column per factor
    risks: Floats  # true
    inputs: list[str]
    factors: dict[str, Factor]
    directions: dict[str, str]
    interactions: list[tuple[str, str]]
    spec_text: str


def simulate(
    seed: int = 4,
    *,
    clients: int = 84,
    rows: int = 148,
    events: int | None = 79,
    interactions: bool = True,
    statements: int = 12,
    plain: bool = False,
) -> Simulation:
    """Simulate a portfolio shaped like the paper's study, whose true factor scores and risks are known.

    Parameters
    ----------
    seed : int, default 4
        Every seed draws from one population, so another seed gives new clients to test on.
    clients : int, default 84
        At least two. Each also gets a current row, with no outcome.
    rows : int, default 148
        The past rows in all. Each client has 1 to 12.
    events : int or None, default 79
        How many of 148 past rows have the event. With None, or any other number of rows, chance decides.
    interactions : bool, default True
        Whether three products of inputs bear on the risk.
    statements : int, default 12
        How many comparisons by a simulated expert the spec holds.
    plain : bool, default False
        The demo's population: each input pushes one way, with none of the products, which so few rows seldom
        reveal. Each client also has a `team`.

    Returns
    -------
    Simulation

    Examples
    --------
    >>> import riskcard
    >>> outcome = riskcard.simulate().table["terminated"].to_list()
    >>> outcome.count("yes"), outcome.count("no"), outcome.count(None)
    (79, 69, 84)
    """
    if not 2 <= clients <= rows <= clients * (len(_QUARTERS) - 1):
        raise RiskcardError(f"Each of two or more clients needs 1 to {len(_QUARTERS) - 1} past rows.")
    rng = np.random.default_rng(seed)
    client, quarter = _visits(rng, clients, rows)
    columns, standard = _draw_inputs(rng, client)
    weights = {name: row[2] for inputs in _INPUTS.values() for name, row in inputs.items()} | (
        _PLAIN_WEIGHTS if plain else {}
    )
    scores = np.column_stack(
        [sum(standard[name] * weights[name] for name in inputs) for inputs in _INPUTS.values()]
    )
    possible = {} if plain else _PRODUCTS
    products = possible if interactions else {}
    joint = sum(weight * standard[a] * standard[b] for (a, b), weight in products.items())
    risks = sigmoid(_INTERCEPT + scores.sum(axis=1) + joint)
    happened = _draw_outcomes(rng, risks[:rows], events if rows == 148 else None)
    names = _client_names(rng, clients)
    size = rng.lognormal(15.3, 0.8, clients)[client] * rng.lognormal(0.0, 0.06, len(client))
    table = pl.DataFrame(
        {
            "client": names[client],
            "quarter": np.array(_QUARTERS)[quarter],
            "annual_revenue": size.round(-3).astype(np.int64),
            **columns,
            "terminated": ["yes" if event else "no" for event in happened] + [None] * clients,
        }
    )
    factors = {name: Factor(list(inputs), *_WORDING[name]) for name, inputs in _INPUTS.items()}
    # An input in a product changes direction at the far end of its partner, so none is stated for it.
    in_products = {name for pair in possible for name in pair}
    directions = {
        name: "+" if weight > 0 else "-"
        for name, weight in weights.items()
        if abs(weight) >= 0.2 and name not in in_products
    }
    knowledge = _comparisons(rng, names, scores[rows:], statements)
    if plain:
        table = table.insert_column(2, pl.Series("team", rng.choice(_TEAMS, clients)[client]))
    spec_text = _spec_text(factors, directions, knowledge, {"owner": "team", "capacity": 15} if plain else {})
    return Simulation(table, scores, risks, list(columns), factors, directions, list(products), spec_text)


def _visits(rng: np.random.Generator, clients: int, rows: int) -> tuple[Ints, Ints]:
    """Each row's client and quarter: every client once, some again, and then all of them now."""
    past = len(_QUARTERS) - 1
    first = rng.integers(past, size=clients)
    again, later = np.divmod(rng.choice(clients * (past - 1), rows - clients, replace=False), past - 1)
    client = np.concatenate([np.arange(clients), again, np.arange(clients)])
    quarter = np.concatenate([first, (first[again] + later + 1) % past, np.full(clients, past)])
    order = np.lexsort((client, quarter))
    return client[order], quarter[order]


def _draw_inputs(rng: np.random.Generator, client: Ints) -> tuple[dict[str, Any], dict[str, Floats]]:
    """The inputs as an analyst would record them, and in standard units."""

    def lasting() -> Floats:
        own = rng.normal(size=client.max() + 1)[client]
        return np.sqrt(_KEPT_OVER_TIME) * own + np.sqrt(1 - _KEPT_OVER_TIME) * rng.normal(size=len(client))

    columns: dict[str, Any] = {}
    standard = {}
    for factor, inputs in _INPUTS.items():
        shared = lasting()
        for name, (centre, spread, weight) in inputs.items():
            draw = np.sqrt(_SHARED_IN_FACTOR) * np.copysign(1, weight) * shared
            value = centre + spread * (draw + np.sqrt(1 - _SHARED_IN_FACTOR) * lasting())
            if factor == "history":
                columns[name] = np.where(value > 0.5, "yes", "no")
                standard[name] = ((value > 0.5) - 0.31) / 0.46
            elif factor == "developments":
                columns[name] = value.round().clip(0).astype(np.int64)
                standard[name] = (columns[name] - (0.4 + 0.7 * centre)) / (0.55 + 0.5 * centre)
            else:
                columns[name] = value.round(2 if spread < 1 else 1)
                if factor == "satisfaction":
                    columns[name] = columns[name].clip(1, 10)
                standard[name] = (columns[name] - centre) / spread
    return columns, standard


def _draw_outcomes(rng: np.random.Generator, risks: Floats, events: int | None) -> Floats:
    """Outcomes by chance, given their total: a draw tilted toward that total, repeated until it has it."""
    if events is None:
        return (rng.random(len(risks)) < risks).astype(np.float64)
    if not 0 < events < len(risks):
        raise RiskcardError(f"events must lie between 1 and {len(risks) - 1}.")
    odds = risks / np.maximum(1 - risks, 1e-12)
    while (happened := rng.random(len(risks)) < odds / (1 + odds)).sum() != events:
        odds *= np.exp((events - happened.sum()) / len(risks))
    return happened.astype(np.float64)


def _client_names(rng: np.random.Generator, count: int) -> Any:
    names = sorted(f"{tree} {trade}" for tree, trade in product(_TREES.split(), _TRADES.split()))
    if count <= len(names):
        return np.sort(rng.choice(names, count, replace=False))
    return np.array([f"{names[i % len(names)]} {i // len(names) + 1}" for i in range(count)])


def _comparisons(rng: np.random.Generator, names: Any, scores: Floats, count: int) -> list[dict[str, str]]:
    """A simulated expert compares current clients that clearly differ on a factor."""
    found: list[dict[str, str]] = []
    for _ in range(20 * count):
        factor, pair = int(rng.integers(len(_INPUTS) - 1)), rng.choice(len(names), 2, replace=False)
        safer, riskier = pair[np.argsort(scores[pair, factor])]
        if len(found) < count and scores[riskier, factor] - scores[safer, factor] > scores[:, factor].std():
            found.append(
                {"factor": [*_INPUTS][factor], "riskier": str(names[riskier]), "safer": str(names[safer])}
            )
    return found


def _spec_text(
    factors: dict[str, Factor],
    directions: dict[str, str],
    knowledge: list[dict[str, str]],
    calls: dict[str, Any],
) -> str:
    spec: dict[str, Any] = {
        "target": "terminated",
        "event": "yes",
        "id": "client",
        "period": "quarter",
        "value": "annual_revenue",
        **calls,
        "actionable": ["overall_satisfaction", "service_quality", "price_vs_market", "price_increase"],
        "factors": {
            name: {"label": factor.label, "inputs": factor.inputs, "levels": list(factor.levels)}
            for name, factor in factors.items()
        },
        "directions": directions,
    }
    heading = (
        "# A simulated portfolio of IT services clients. The experts' statements are simulated too.\n"
        "# `terminated` is yes where a client ended all or part of its contract.\n\n"
    )
    return heading + tomlkit.dumps(spec | ({"knowledge": knowledge} if knowledge else {}))
