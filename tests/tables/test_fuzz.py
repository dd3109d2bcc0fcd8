"""Damaged files and specs give a result or a RiskcardError. Set FUZZ_ROUNDS for a longer run."""

import os
import random
from contextlib import suppress

import polars as pl
import pytest
from table_files import CASES, write

from riskcard import Logistic
from riskcard.errors import RiskcardError
from riskcard.export.model_file import SavedModel
from riskcard.portfolio.training import read_portfolio
from riskcard.schema.spec import Spec
from riskcard.schema.spec_file import parse_spec
from riskcard.tables.notes import Notes
from riskcard.workflows.draft import draft_spec
from riskcard.workflows.scoring import score_batches
from riskcard.workflows.simulation import simulate

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "40"))
PIECES = [
    *",;\t|\"'\n\r\0 .-+%$€()[]{}=#\\/:*^e09²٣\ufeff\x1b",
    *("", "NA", "inf", "1e999", "1,234", "1.234", "9" * 400, "007", "true", "Total", "Q1 2004", "03/04/05"),
    *(
        "2004-03-31",
        "24:61",
        "#REF!",
        "quit",
        "debt",
        "line",
        "^.*$",
        "id",
        "date",
        "rows",
        "[]",
        "{}",
        "[[1]]",
    ),
]
TABLE = pl.read_csv(CASES / "id_column" / "train.csv").head(24)


def damage(rng, text):
    for _ in range(rng.randint(1, 4)):
        start = rng.randrange(min(len(text), rng.choice([40, 9999])) + 1)
        text = (
            text[:start]
            + rng.choice(PIECES)
            + text[start + rng.choice([0, 0, 1, 5, 9999 * (rng.random() < 0.2)]) :]
        )
    return text


def odd_cells(rng):
    """A well-formed table in which some columns, headers too, are drawn from a few odd cells."""
    table = TABLE.head(rng.choice([1, 2, 5, 24]))
    for name in rng.sample(table.columns, 2):
        pool = ["".join(rng.choices(PIECES, k=rng.choice([1, 1, 2]))) for _ in range(rng.randint(1, 4))]
        share = rng.choice([0.1, 0.5, 1])
        cells = [rng.choice(pool) if rng.random() < share else str(cell) for cell in table[name]]
        table = table.with_columns(pl.Series(name, cells))
    return table.rename(
        {rng.choice(table.columns): rng.choice([p for p in PIECES if p not in table.columns])}
        if rng.random() < 0.4
        else {}
    )


@pytest.fixture(scope="module")
def saved():
    return SavedModel.of(Logistic(ridge=1.0).fit(TABLE.select("debt", "spend", "region"), TABLE["quit"]))


def read_both_ways(path, saved):
    with suppress(RiskcardError):
        portfolio = read_portfolio(path, Spec(target="quit"))
        assert len(portfolio.inputs) == len(portfolio.outcome) == len(portfolio.lines)
        draft = draft_spec(portfolio)
        try:
            assert read_portfolio(path, parse_spec(draft)).inputs.equals(portfolio.inputs)
        except RiskcardError as error:
            pytest.fail(f"The printed spec is refused: {error}")
    with suppress(RiskcardError):
        assert all(
            batch["risk"].is_between(0, 1).all() for batch in score_batches(path, saved, Spec(), Notes())
        )


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_tables(tmp_path, saved, seed):
    rng = random.Random(seed)
    if seed % 4 == 0:
        odd_cells(rng).write_parquet(path := tmp_path / "table.parquet")
    else:
        path = write(
            tmp_path, damage(rng, TABLE.write_csv()) if seed % 4 == 1 else odd_cells(rng).write_csv()
        )
    read_both_ways(path, saved)


def test_specs():
    rng, accepted = random.Random(0), 0
    extra = (
        "[bands]\ncuts = [0.2, 0.5]\n[types]\na = ['x', 'y']\n[settings]\nb = 1\n[file]\nencoding = 'utf-8'\n"
    )
    lines = (simulate(statements=2).spec_text + extra).splitlines()
    values = [
        "1",
        "nan",
        "inf",
        "true",
        "''",
        "[]",
        "[[1]]",
        "{}",
        "{a = 1}",
        "2004-03-31",
        "12:00:00",
        "9" * 5000,
    ]
    for _ in range(25 * ROUNDS):
        changed, k = lines.copy(), rng.randrange(len(lines))
        key = changed[k].partition("=")[0].strip("[]")
        changed[k] = damage(rng, changed[k]) if rng.random() < 0.5 else f"{key} = {rng.choice(values)}"
        with suppress(RiskcardError):
            spec = parse_spec("\n".join(changed))
            assert Spec.model_validate_json(spec.model_dump_json()) == spec
            accepted += 1
    assert accepted
