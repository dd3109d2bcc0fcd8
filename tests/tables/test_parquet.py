"""Parquet as pandas and Arrow write it."""

import os
from datetime import timedelta, timezone
from decimal import Decimal
from importlib.metadata import version

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from table_files import run, typed

import riskcard
from riskcard.tables import parquet
from riskcard.tables.read import read_table

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame({"debt": RNG.normal(size=60), "left": RNG.integers(0, 2, 60)})
LOGISTIC = {"method": "logistic", "repeats": 1}


@pytest.mark.parametrize("frequency", ["Y", "Q", "Q-MAR", "M", "D"])
def test_periods_read_as_pandas_prints_them(tmp_path, frequency):
    periods = pd.PeriodIndex(["1969-05-02", None, "2024-12-31"], freq=frequency)
    pd.DataFrame({"when": periods}).to_parquet(path := tmp_path / "t.parquet")
    assert read_table(path).column("when").to_list() == [str(periods[0]), None, str(periods[2])]


@pytest.mark.parametrize("hours", [5.5, -3.5, 2])
def test_a_time_with_an_offset_is_local_time(tmp_path, hours):
    times = pd.date_range("2024-03-01 01:00", periods=2, tz=timezone(timedelta(hours=hours)))
    pd.DataFrame({"at": times}).to_parquet(path := tmp_path / "t.parquet")
    before = dict(os.environ)
    assert read_table(path).column("at").to_list() == ["2024-03-01 01:00:00", "2024-03-02 01:00:00"]
    assert dict(os.environ) == before


@pytest.mark.parametrize(
    "odd",
    [
        pa.array([Decimal("1.5")] * 60, pa.decimal256(50, 2)),
        pytest.param(
            pa.array([[Decimal("1.5")]] * 60, pa.list_(pa.decimal256(76, 38))),
            marks=pytest.mark.skipif(version("polars").startswith("2.0."), reason="polars 2.0 can read it"),
        ),
        pa.array(pd.Series(pd.period_range("2024", periods=60, freq="W"))),
    ],
    ids=["wide decimal", "list of them", "weeks"],
)
def test_an_unreadable_column_stops_only_a_job_that_uses_it(tmp_path, odd):
    pq.write_table(pa.table(TABLE).append_column("odd", odd), path := tmp_path / "t.parquet")
    study = riskcard.fit(path, "left", **LOGISTIC)
    assert [note.columns for note in study.notes if note.code == "unreadable_column"] == [("odd",)]
    assert study.scores.equals(riskcard.fit(path, "left", ignore=["odd"], **LOGISTIC).scores)
    assert run("init", path, "--target", "left", "--ignore", "odd").code == 0
    with pytest.warns(UserWarning, match="'odd'"):
        assert riskcard.score(study, path)["risk"].equals(study.scores["risk"])
    using = riskcard.fit(TABLE.assign(odd=RNG.normal(size=60)), "left", **LOGISTIC)
    for job in (lambda: riskcard.score(using, path), lambda: riskcard.fit(path, "left", weight="odd")):
        with pytest.raises(riskcard.RiskcardError, match="'odd' cannot be read"):
            job()


@pytest.mark.parametrize(
    ("index", "client"),
    [
        (pd.Index(RNG.permutation(60)), None),
        (pd.Index(RNG.permutation(60), name="k"), "k"),
        (pd.RangeIndex(100, 220, 2, name="k"), "k"),
        (pd.Index([f"c{k // 6}" for k in range(60)]), "(index 1)"),
        (pd.MultiIndex.from_arrays([RNG.permutation(60), RNG.permutation(60)], names=[None, "k"]), "k"),
    ],
)
def test_a_stored_index_is_read_as_the_frames_is(tmp_path, monkeypatch, index, client):
    monkeypatch.setattr(parquet, "BATCH_CELLS", 250)
    (frame := TABLE.set_axis(index)).to_parquet(path := tmp_path / "t.parquet")
    study = riskcard.fit(path, "left", **LOGISTIC)
    assert list(study.fitted.schema.names) == ["debt"]
    assert read_table(path).index == read_table(frame).index == ((client,) if client else ())
    if client:
        assert study.scores[client].to_list() == [*map(str, index.get_level_values(-1))]


def test_pandas_dates_are_dates(tmp_path):
    frame = pd.DataFrame({"since": pd.Series(pd.to_datetime([None, "1970-01-03", "1970-02-01"])).dt.date})
    frame.to_parquet(tmp_path / "t.parquet")
    assert typed(frame) == typed(tmp_path / "t.parquet") == ({"since": [None, 2, 31]}, "")
