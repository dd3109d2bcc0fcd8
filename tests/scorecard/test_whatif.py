from itertools import product

import numpy as np
import pandas as pd
import pytest
from hand_card import hand_model

from riskcard import Bands, GaussianBayes, RiskcardError, client_card
from riskcard.scorecard.bands import BandScale
from riskcard.scorecard.shares import clear_interactions
from riskcard.scorecard.whatif import lower_band

BANDS = Bands(cuts=(0.3, 0.7))
CLIENTS = pd.DataFrame(
    {"price": [9.0, 1.0, 7.1, 6], "visits": [0, 5, 2, None], "region": ["south", "north", "north", "north"]},
    index=["Acme", "Globex", "Initech", "Umbrella"],
).assign(noise=0.0)


def card(client):
    return client_card(hand_model(), CLIENTS, client, bands=BANDS)


def test_a_card_gives_reasons_or_strengths_and_marks_the_borderline():
    acme, globex = card(" acme"), card("Globex")
    assert [(r.input, r.value, r.typical) for r in acme.reasons][:2] == [
        ("price", "9", "5.25"),
        ("visits", "0", "2"),
    ]
    assert (acme.band, acme.borderline, acme.strengths) == ("High", False, [])
    assert (globex.reasons, [r.input for r in globex.strengths]) == ([], ["price", "visits"])
    assert card("Initech").what_if(price=7.8).borderline
    assert "Acme: High, 95%" in repr(acme)


def test_a_card_is_of_the_latest_period():
    ids, periods = ["a", "a", "b", "a"], [2001, 2003, 2003, 2002]
    latest = client_card(hand_model(), CLIENTS, "a", ids=ids, periods=periods)
    assert (latest.period, latest.risk) == ("2003", card("Globex").risk)


def test_what_if_gives_the_risk_worked_by_hand():
    changed = card("Acme").what_if({"Region": "North"}, price=5, visits=None)
    assert changed.risk == pytest.approx(1 / (1 + np.exp(-0.4)))
    assert card("Acme").what_if(region="west").flags == "unseen level in region"


def test_mistakes_are_named():
    with pytest.raises(RiskcardError, match="Did you mean 'Acme'"):
        card("Acne")
    with pytest.raises(RiskcardError, match="Did you mean 'price'"):
        card("Acme").what_if(prize=1)
    with pytest.raises(RiskcardError, match="fitted riskcard estimator"):
        client_card(GaussianBayes(), CLIENTS, "Acme")


def test_the_smallest_change_is_round_whole_and_just_enough():
    # Acme's log-odds are 2.9 and the band begins at 0.847.
    assert card("Acme").smallest_change("price") == {"price": 3.8}
    assert card("Acme").smallest_change(["visits"]) == {"visits": 5}
    assert card("Acme").smallest_change(["region"]) is None
    assert card("Initech").what_if(price=8).smallest_change(["noise"]) is None  # enough, but no evidence
    assert card("Globex").smallest_change(["price"]) is None
    assert card("Umbrella").smallest_change(["visits"]) is None


@pytest.mark.parametrize("weight", [0.0, 0.4, -0.4])
def test_the_search_comes_close_to_trying_every_combination(weight):
    fitted, scale = hand_model(product=weight).fitted_, BandScale(BANDS.names, BANDS.cuts)
    rng = np.random.default_rng(0)
    rows = np.c_[
        rng.uniform(0, 10, 80).round(1), rng.integers(7, size=80), rng.integers(2, size=80), np.zeros(80)
    ]
    changed, reached = lower_band(fitted, rows, scale, ["price", "visits", "region"])
    every = np.array(list(product(np.arange(101) / 10, range(7), range(2), [0])))
    before, after, options = (scale.place(fitted.probabilities(m)[:, 1]) for m in (rows, changed, every))
    assert reached.tolist() == (before > 0).tolist() == (after < before).tolist()
    assert (changed[~reached] == rows[~reached]).all()
    units = np.array([2.0, 1.0, 1.0, 1.0])
    ratios = [
        (np.abs(changed[i] - rows[i]) / units).sum()
        / (np.abs(every[options < before[i]] - rows[i]) / units).sum(axis=1).min()
        for i in np.flatnonzero(reached)
    ]
    assert np.median(ratios) == pytest.approx(1)
    assert max(ratios) < 1.25


def test_a_model_that_is_no_card_can_be_asked_too():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(200, 2)), columns=["a", "b"])
    model = GaussianBayes().fit(X, X["a"] + rng.normal(size=200) > 0)
    risky = client_card(model, X, int(X["a"].argmax()))
    change = risky.smallest_change(["a"])
    assert (risky.band, risky.what_if(change).band, risky.interval) == ("High", "Medium", None)
    assert risky.what_if(a=change["a"] + 0.1).band == "High"


@pytest.mark.parametrize(("variance", "advised"), [(0.01, True), (4.0, False)])
def test_no_advice_rests_on_an_interaction_that_may_be_chance(variance, advised):
    # On its own a higher price raises the risk. Only the product makes it a cure, where visits are many.
    model = hand_model(product=2.0)
    model.card_.covariance[-1, -1] = variance
    client = {"price": 1.0, "visits": 6, "region": "north", "noise": 0.0}
    assert clear_interactions(model.card_).tolist() == [advised]
    assert (client_card(model, client, bands=BANDS).smallest_change("price") is not None) == advised
