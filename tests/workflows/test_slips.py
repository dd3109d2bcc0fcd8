"""Later tables of simulated clients, with a slip in a whole column or with an honest change."""

import numpy as np
import polars as pl
import pytest
from table_files import run

import riskcard
from riskcard import RiskcardError

USE, SALES, LATE = pl.col("use"), pl.col("sales"), pl.col("late")


def clients(seed, rows=200):
    rng = np.random.default_rng(seed)
    table = {
        "use": rng.integers(1, 100, rows).astype(float),
        "sales": rng.lognormal(11, 1, rows).round(),
        "late": rng.integers(2, size=rows),
        "plan": rng.choice(["basic", "plus", "pro"], rows),
    }
    return pl.DataFrame(
        table | {"quit": (table["use"] - 50) / 20 + table["late"] + rng.logistic(size=rows) > 1}
    )


@pytest.fixture(scope="module")
def study():
    return riskcard.fit(clients(0), "quit", repeats=1)


def scored(study, table, **options):
    notes = []
    return riskcard.score(study, table, on_note=notes.append, **options), [note.code for note in notes]


@pytest.mark.parametrize(
    ("slip", "cause"),
    [
        (USE / 100, "percents or fractions"),
        (SALES / 1000, "1,000 times smaller"),
        (SALES * 12, "months or years"),
        (LATE + 1, "recoded"),
        (pl.col("plan").str.slice(0, 2), "recoded"),
        (-USE, "sign may have been reversed"),
        (USE * 0, "blanks may have become zeros"),
        (pl.lit(None, pl.Float64).alias("sales"), "lost in the export"),
        (
            pl.when(USE > 30).then(SALES.cast(pl.String) + " kg").otherwise(SALES.cast(pl.String)),
            "cannot be read",
        ),
    ],
)
def test_a_slip_is_refused_everywhere_until_it_is_accepted(study, slip, cause):
    later, name = clients(1).with_columns(slip), slip.meta.output_name()
    for job in (
        riskcard.score,
        riskcard.review,
        lambda study, table: riskcard.review(study, clients(2), table),
    ):
        with pytest.raises(RiskcardError, match=cause) as error:
            job(study, later)
        assert (error.value.code, error.value.columns) == ("shifted", (name,))
    scores, codes = scored(study, later, accept_shift=[name.upper()])
    assert len(scores) == 200 and "shifted" in codes


def test_fit_refuses_a_slip_in_its_current_rows(tmp_path):
    table = pl.concat([clients(0), clients(1, 40).with_columns(USE / 100, quit=None)], how="vertical_relaxed")
    with pytest.raises(RiskcardError, match="'use' in the current rows"):
        riskcard.fit(table, "quit", repeats=1, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()
    accepted = riskcard.fit(table, "quit", repeats=1, accept_shift=["use"])
    with pytest.raises(RiskcardError, match="'use'"):
        riskcard.score(accepted, table.tail(40))


@pytest.mark.parametrize(
    "table",
    [
        clients(1).with_columns(SALES * 1.5, USE + 15),
        clients(1, 2_000).top_k(30, by="sales"),
        clients(1).filter(late=1, plan="pro"),
        clients(1, 3).with_columns(USE / 100),
        pl.concat([clients(1), clients(2, 1).with_columns(USE * 1000)]),
    ],
    ids=["drift", "the largest", "one segment", "a small file", "one odd row"],
)
def test_what_may_be_honest_is_scored(study, table):
    assert scored(study, table)[0]["risk"].null_count() == 0


def test_a_stray_code_is_flagged_and_blank(study):
    scores, codes = scored(study, clients(1).with_columns(sales=-999.0))
    blank = scored(study, clients(1).with_columns(sales=None), accept_shift=["sales"])[0]
    assert scores["risk"].equals(blank["risk"]) and "stray_code" in codes
    assert scores["flags"].str.contains("code taken as blank in sales").all()


def test_the_command_writes_nothing_on_a_slip_and_numbers_its_lines(study, tmp_path):
    riskcard.save(study, model := tmp_path / "model.json")
    clients(1).with_columns(USE / 100).write_csv(data := tmp_path / "later.csv")
    for out in ([], ["--out", tmp_path / "scores.csv"]):
        result = run("score", model, data, *out)
        assert (result.code, result.out) == (2, "") and "--accept-shift use" in result.err
    assert not (tmp_path / "scores.csv").exists()
    data.write_text("use,sales,late,plan\n50,60000,1,pro\n,,,\n20,70000,0,plus\n")
    assert run("score", model, data).scores["line"].to_list() == [2, 4]
