"""Simulated samples that between them reach every stage of RiskModel, and the fits pinned for them.

After a deliberate change to the method, `python tests/risk_samples.py` writes the pinned fits again.
"""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from riskcard import KnownLevel, KnownValue, Riskier, RiskModel

PINNED = Path(__file__).parent / "data" / "pinned_risk_fits.json"
FACTORS = {"money": ["income", "debt", "arrears"], "service": ["rating", "plan", "renewed"]}


@dataclass
class RiskSample:
    X: pd.DataFrame
    y: np.ndarray
    parameters: dict = field(default_factory=dict)
    arguments: dict = field(default_factory=dict)

    def fit(self):
        return RiskModel(**self.parameters).fit(self.X, self.y, **self.arguments)


def mixed(seed, rows, product=0.0, client_effect=None):
    """Correlated, skewed, coarse, partly blank and text inputs, with one bend."""
    rng = np.random.default_rng(seed)
    wealth, a, b, c, d = rng.normal(size=(5, rows))
    X = pd.DataFrame(
        {
            "income": np.exp(0.7 * wealth + 0.5 * a).round(3),
            "debt": (b - 0.8 * wealth).round(3),
            "arrears": rng.poisson(np.exp(-0.6 - 0.5 * wealth)).astype(float),
            "rating": np.where(rng.random(rows) < 0.15, np.nan, (6 + 1.5 * c).round(1)),
            "plan": rng.choice(["basic", "plus", "premium", "trial"], rows, p=[0.4, 0.3, 0.2, 0.1]),
            "renewed": (rng.random(rows) < 0.3).astype(float),
            "age": (45 + 12 * d).round(),
        }
    )
    log_odds = 0.6 * X.debt - 0.5 * wealth - 0.7 * c + 0.6 * (d**2 - 1) + 0.9 * (X.plan == "trial")
    log_odds += product * c * b + (0 if client_effect is None else client_effect)
    return X, (rng.random(rows) < expit(log_odds - 0.4)).to_numpy().astype(int)


def sharp(seed, rows, corner=3.0, cut=3.0):
    """The same inputs, with a cut-off in one, a corner of two, and a bend that differs by level."""
    X, _ = mixed(seed, rows)
    bend = (X.plan == "basic") * np.cos((X.age - 45) / 8)
    log_odds = cut * (X.rating > 6.5) + corner * ((X.debt > 0.2) & (X.income < 1)) + corner * bend / 2
    log_odds += 0.4 * X.debt - 0.4 * (cut + corner)
    return X, (np.random.default_rng([seed, 1]).random(rows) < expit(log_odds)).to_numpy().astype(int)


def _statements(X, count, seed):
    rng, sensed = np.random.default_rng(seed), (X.debt - np.log(X.income)).to_numpy()
    pairs = [sorted(rng.choice(len(X), 2, replace=False).tolist(), key=sensed.item) for _ in range(count)]
    comparisons = [Riskier("money", *(pair if k % 9 == 8 else pair[::-1])) for k, pair in enumerate(pairs)]
    middle = int(np.argsort(sensed)[len(X) // 2])
    known = [KnownLevel("money", int(sensed.argmax()), "High"), KnownLevel("money", middle, "Average")]
    return [*comparisons, *known, KnownValue("service", 5, 0.4)]


def _experts(X, names):
    """Every third statement is turned round, and the first of the experts gets the most of those."""
    said = _statements(X, 24, 7)[:24]
    said[::3] = [replace(one, riskier=one.safer, safer=one.riskier) for one in said[::3]]
    return [replace(one, expert=names[k % 3 and k % len(names)]) for k, one in enumerate(said)]


def samples():
    plain, joint = mixed(0, 148), mixed(4, 320, product=1.6)
    edges = sharp(9, 700)
    directions = {"debt": "+", "income": "-", "rating": "-", "arrears": "-"}
    clients = np.arange(200) // 4
    lasting = np.random.default_rng(2).normal(0, 2.5, 50)[clients]
    rng = np.random.default_rng(3)
    wide = pd.DataFrame(rng.normal(size=(90, 70))).add_prefix("x")
    return {
        "plain": RiskSample(*plain),
        "no search": RiskSample(*plain, {"interactions": False, "factors": FACTORS}),
        "product": RiskSample(*joint),
        "directions": RiskSample(*joint, {"directions": directions}),
        "opposed": RiskSample(*plain, {"directions": {"rating": "+", "age": "+"}}),
        "statements": RiskSample(*plain, {"factors": FACTORS, "knowledge": _statements(plain[0], 20, 4)}),
        "three experts": RiskSample(
            *plain, {"factors": FACTORS, "knowledge": _experts(plain[0], ["A", None, "B"])}
        ),
        "seven experts": RiskSample(*plain, {"factors": FACTORS, "knowledge": _experts(plain[0], "ABCDEFG")}),
        "everything": RiskSample(
            *joint, {"factors": FACTORS, "directions": directions, "knowledge": _statements(joint[0], 12, 5)}
        ),
        "clients": RiskSample(*mixed(2, 200, client_effect=lasting), arguments={"ids": clients}),
        "weights": RiskSample(*plain, arguments={"sample_weight": rng.integers(1, 4, 148) / 2}),
        "wide": RiskSample(wide, (rng.random(90) < expit(1.5 * wide.x0 - wide.x1)).to_numpy().astype(int)),
        "step": RiskSample(*sharp(7, 148, corner=0.0, cut=5.0)),
        "corner": RiskSample(*sharp(13, 148, corner=5.0)),
        "pairs": RiskSample(*edges),
        "pairs and knowledge": RiskSample(
            edges[0][["income", "debt", "rating"]],
            edges[1],
            {
                "factors": {"money": ["income", "debt"]},
                "directions": {"debt": "+", "rating": "+"},
                "knowledge": _statements(edges[0], 12, 6)[:-1],
            },
        ),
        "long": RiskSample(*mixed(6, 5_000, product=0.6)),
    }


def fingerprint(sample):
    """What a user sees of a fit."""
    model, rows = sample.fit(), sample.X[:8]
    return {
        "risks": model.predict_proba(rows)[:, 1].tolist(),
        "intervals": model.predict_interval(rows).ravel().tolist(),
        "spreads": [factor.spread for factor in model.card_.factors][:8],
        "evidence": [factor.name for factor in model.card_.factors if factor.has_evidence],
        "interactions": [" × ".join(pair) for pair in model.interactions_],
        "trust": model.findings_.trust,
        "disputed": [k for k, item in enumerate(model.findings_.statements) if not item.agreed],
        "opposed": list(model.findings_.contrary_directions),
    }


if __name__ == "__main__":
    lines = [f"{json.dumps(name)}: {json.dumps(fingerprint(sample))}" for name, sample in samples().items()]
    PINNED.write_text("{\n" + ",\n".join(lines) + "\n}\n")
