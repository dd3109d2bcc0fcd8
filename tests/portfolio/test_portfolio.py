import numpy as np
import polars as pl
import pytest

from riskcard.core.registry import MOST_INPUTS
from riskcard.errors import RiskcardError
from riskcard.portfolio.training import read_portfolio
from riskcard.schema.spec import Spec
from riskcard.schema.spec_file import parse_spec
from riskcard.workflows.draft import draft_spec

ROWS = 60
RNG = np.random.default_rng(0)
BASE = {"debt": RNG.random(ROWS).round(2), "spend": RNG.permutation(ROWS) + 1000, "left": ["yes", "no"] * 30}


@pytest.fixture
def read(tmp_path):
    def read(spec="", **columns):
        pl.DataFrame(BASE | columns).write_csv(tmp_path / "table.csv")
        return read_portfolio(tmp_path / "table.csv", parse_spec(f"target = 'LEFT'\n{spec}"))

    return read


def said(portfolio):
    return " ".join(portfolio.notes)


def test_a_plain_table_needs_no_note(read):
    portfolio = read()
    assert portfolio.inputs.columns == ["debt", "spend"] and portfolio.spec.target == "left"
    assert portfolio.notes == () and portfolio.ids is None and portfolio.lines[0] == 2


def test_names_match_loosely_and_a_miss_gets_the_nearest(read):
    portfolio = read("[directions]\nnet_margin = '-'", **{"Net Margin": BASE["debt"] ** 2})
    assert portfolio.spec.directions == {"Net Margin": "-"}
    with pytest.raises(RiskcardError, match=r"'dept', given in the factor 'f'. Did you mean 'debt'"):
        read("factors.f = ['dept']")


def test_which_columns_are_inputs(read):
    assert read("factors.f = ['debt']").inputs.columns == ["debt", "spend"]
    assert read("ignore = ['Spend']").inputs.columns == ["debt"]
    assert read("value = 'spend'").inputs.columns == ["debt"]
    both = read("value = 'spend'\nfactors.f = ['spend']")
    assert both.inputs["spend"].to_list() == both.values.tolist() == BASE["spend"].tolist()
    with pytest.raises(RiskcardError, match="'left' is the target"):
        read("factors.f = ['left']")


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("customerID", list(range(ROWS))),
        ("Account No.", [k // 4 for k in range(ROWS)]),
        ("Unnamed: 0", list(range(ROWS))),
        ("Unnamed: 0.1", list(range(ROWS))),
        ("Sr. No.", list(range(ROWS))),
        ("Customer Ref No", [k // 2 for k in range(ROWS)]),
        ("Organisation", [f"Firm {k // 4}" for k in range(ROWS)]),
        ("Membership No", [52_001 + 37 * k for k in range(ROWS)]),
        ("Vertrag", [4_100_003 + 9_871 * (k // 2) for k in range(ROWS)]),
        ("who", [f"Firm {k}" for k in range(ROWS)]),
        ("x", [f"K{k // 3:03}" for k in range(ROWS)]),
        ("x", [f"{k:05}" for k in range(ROWS)]),
    ],
)
def test_a_forgotten_id_is_found(read, name, cells):
    portfolio = read(**{name: cells})
    assert portfolio.spec.id == name and name in said(portfolio)
    assert portfolio.ids.tolist() == [*map(str, cells)] and name not in portfolio.inputs.columns


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("balance", list(range(ROWS))),
        ("accounts", list(range(ROWS))),
        ("revenue", [4_100_003 + 9_871 * k for k in range(ROWS)]),
        ("limit", [4_000_000 + 10_000 * (k // 2) for k in range(ROWS)]),
        ("loan", [12_000 + 500 * k for k in range(ROWS)]),
        ("opened", [20040101 + k // 3 for k in range(ROWS)]),
        ("paid", list(range(ROWS))),
        ("index", list(range(0, 3 * ROWS, 3))),
        ("customer", ["new", "old", "old"] * 20),
        ("region_id", [1, 2, 3] * 20),
        ("month", ["jan", "feb", "may"] * 20),
    ],
)
def test_an_input_is_not_taken_for_an_id_or_period(read, name, cells):
    portfolio = read(**{name: cells})
    assert name in portfolio.inputs.columns and (portfolio.spec.id, portfolio.spec.period) == (None, None)


def test_the_id_that_repeats_groups_the_folds(read):
    portfolio = read(id=list(range(ROWS)), name=[f"Firm {k // 2}" for k in range(ROWS)])
    assert portfolio.spec.id == "name" and portfolio.inputs.columns == ["debt", "spend"]


def test_a_customer_s_loans_stay_in_one_fold(read):
    portfolio = read("id = 'loan'", loan=list(range(ROWS)), customer=[f"Firm {k // 3}" for k in range(ROWS)])
    assert (portfolio.spec.id, portfolio.spec.group) == ("loan", "customer")
    assert portfolio.groups.tolist() == np.repeat(portfolio.groups[::3], 3).tolist()
    assert len(set(portfolio.groups)) == 20 and parse_spec(draft_spec(portfolio)).group == "customer"


def test_an_id_stays_in_one_fold_where_its_group_changes_or_is_blank(read):
    groups = read(
        "id = 'a'\ngroup = 'b'", a=[1, 1, 2, 2, 3, 4] * 10, b=["x", "y", "z", *[None] * 3] * 10
    ).groups
    assert groups[0] == groups[1] and groups[2] == groups[3] and len(set(groups)) == 4


def test_an_id_that_lost_its_zeros_stays_in_one_fold(read):
    portfolio = read(client=[f"{k // 2:04}" if k % 2 else str(k // 2) for k in range(ROWS)])
    assert portfolio.ids[:2].tolist() == ["0", "0000"]
    assert (
        portfolio.groups[::2].tolist() == portfolio.groups[1::2].tolist() and len(set(portfolio.groups)) == 30
    )


def test_rows_that_are_alike_by_chance_stay_apart(read):
    assert read(debt=[1, 2, 3] * 20, spend=[1, 2, 3, 4, 5] * 12).groups is None


def test_a_postcode_is_never_the_client(read):
    assert read(postal_code=[10_001 + k // 2 for k in range(ROWS)]).spec.id is None


def test_ids_written_once_above_their_rows_are_refused(read):
    cells = [None if k % 3 else f"Firm {k}" for k in range(ROWS)]
    with pytest.raises(RiskcardError, match=r"'client' names clients, but is blank on line 3.*id="):
        read(client=cells)
    assert read("id = 'client'", client=cells).spec.id == "client"


def test_a_type_in_the_spec_keeps_a_column_an_input(read):
    assert "client" in read("types.client = 'number'", client=list(range(ROWS))).inputs.columns


def test_a_forgotten_period_and_other_dates(read):
    born = [f"19{k + 10}-01-02" for k in range(ROWS)]
    portfolio = read(born=born, when=["Q1 2004", "Q2 2004", "Q3 2004"] * 20)
    assert portfolio.spec.period == "when" and portfolio.inputs.columns == ["debt", "spend"]
    assert "Left out 'born'" in said(portfolio)
    assert read("types.born = 'number'", born=born).inputs["born"][59] == -364
    assert read(Year=[2003, 2004, 2005] * 20).spec.period == "Year"


def test_dates_are_settled_once_for_rows_and_statements(read):
    statement = "[[knowledge]]\nfactor = 'debt'\nriskier = 1\nsafer = 2\nperiod = '03/04/2005'"
    portfolio = read(statement, date=["03/04/2005", "13/04/2005"] * 30)
    assert portfolio.periods[0] == portfolio.spec.knowledge[0].period == "2005-04-03"
    assert portfolio.carried["date"][0] == "03/04/2005"
    with pytest.raises(RiskcardError, match=r"'date', line 2.*date_order="):
        read(date=["03/04/2005", "03/05/2005"] * 30)


@pytest.mark.parametrize(
    ("cells", "spec", "expected", "event"),
    [
        (["yes", "YES ", "Y", "no", "NA", "yes"], "", ["yes", "yes", "yes", "no", None, "yes"], None),
        (["1.0", "0.0", "1", "0", "", "1"], "", [1, 0, 1, 0, None, 1], None),
        (["1", "0"] * 3, "event = 'no'", [1, 0] * 3, 0),
        (["TRUE", "FALSE"] * 3, "event = 1", ["TRUE", "FALSE"] * 3, "TRUE"),
        (["a", "b", "None"] * 2, "", ["a", "b", "None"] * 2, None),
        (["a", "b", "c"] * 2, "event = 'B'", ["not b", "b", "not b"] * 2, "b"),
    ],
)
def test_outcomes(read, cells, spec, expected, event):
    portfolio = read(spec, left=cells * 10)
    assert portfolio.outcome.tolist() == expected * 10 and portfolio.spec.event == event


@pytest.mark.parametrize(
    ("cells", "spec", "message"),
    [
        (["yes", None] * 30, "", "'left' has only one value, 'yes'.*fill it in"),
        (["1", "2"] * 30, "", "either '1' or '2'.*event="),
        (["lost", "kept"] * 30, "event = 'lsot'", "Did you mean 'lost'"),
        (["yse", "no"] + ["yes", "no"] * 29, "", "'yse' on line 2"),
        (["lots", "kept"] + ["lost", "kept"] * 29, "event = 'lost'", "'lots' on line 2"),
        (BASE["debt"], "", "must be a class"),
    ],
)
def test_outcomes_that_are_refused(read, cells, spec, message):
    with pytest.raises(RiskcardError, match=message):
        read(spec, left=cells)


def test_ordered_levels(read):
    sizes = ["s", "L", "m"] * 20
    assert read("types.size = ['S', 'M', 'L']", size=sizes).inputs["size"].to_physical()[:3].to_list() == [
        0,
        2,
        1,
    ]
    with pytest.raises(RiskcardError, match="'size' is 'L' on line 3"):
        read("types.size = ['S', 'M']", size=sizes)


@pytest.mark.parametrize("cell", [None, "-1", "two"])
def test_a_bad_weight_names_its_line(read, cell):
    with pytest.raises(RiskcardError, match=r"weight 'w' is .* on line 3"):
        read("weight = 'w'", w=["1", cell] + ["2"] * 58)


def test_noise_is_not_called_a_leak(read):
    rng = np.random.default_rng(1)
    assert "leak" not in said(read(**{f"x{j}": rng.integers(2 + j, size=ROWS) for j in range(25)}))


def test_a_column_of_mixed_cells_names_the_odd_ones(read):
    assert "line 3 ('2004-01-01')" in said(read(x=["red", "2004-01-01"] + ["red", "blue"] * 29))


def test_too_many_inputs_are_refused_before_any_is_typed(monkeypatch):
    monkeypatch.setitem(MOST_INPUTS, "risk", 3)
    table = {name: [1, 2, 3, 5] for name in "abcd"} | {"same": [1] * 4, "y": [0, 1, 0, 1]}
    with pytest.raises(RiskcardError, match="4 inputs; the limit for the risk method is 3"):
        read_portfolio(table, Spec(target="y"))
    assert read_portfolio(table, Spec(target="y", ignore=("a",))).inputs.width == 4
    assert read_portfolio(table, Spec(target="y", method="forest")).inputs.width == 5
