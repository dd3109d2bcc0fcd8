"""SPSS, Stata and SAS files."""

import sys
from datetime import date
from types import SimpleNamespace

import pandas as pd
import polars as pl
import pyreadstat
import pytest
from table_files import typed, write

from riskcard.errors import RiskcardError
from riskcard.tables.read import read_table

PLAIN = pd.DataFrame({"AGE": [30.0, None, 50.0], "TOWN": ["Ely", "", "Rye"]})
WRITERS = {
    "sav": pyreadstat.write_sav,
    "zsav": lambda *given: pyreadstat.write_sav(*given, compress=True),
    "por": pyreadstat.write_por,
    "dta": pyreadstat.write_dta,
    "old dta": lambda *given: pyreadstat.write_dta(*given, version=10),
    "sas7bdat": pyreadstat.write_sas7bdat,
    "xpt": pyreadstat.write_xport,
    "old xpt": lambda *given: pyreadstat.write_xport(*given, file_format_version=5),
}


@pytest.mark.parametrize("kind", WRITERS)
def test_each_format_is_known_by_its_content(tmp_path, kind):
    WRITERS[kind](PLAIN, path := tmp_path / "table")
    assert typed(path) == ({"AGE": [30, None, 50], "TOWN": ["Ely", None, "Rye"]}, "")
    assert read_table(path).place(0) == "line 1"
    with pytest.raises(RiskcardError) as caught:
        read_table(write(tmp_path, path.read_bytes()[:100]))
    assert caught.value.code == "damaged_file"


def test_a_transport_file_that_lost_its_last_rows(tmp_path):
    pyreadstat.write_xport(pd.concat([PLAIN] * 20), path := tmp_path / "table.xpt")
    with pytest.raises(RiskcardError, match="cut short"):
        read_table(write(tmp_path, path.read_bytes()[:-100]))


def test_spss_labels_and_missing_values(tmp_path):
    columns = {
        "region": [2, 1, 9, 2],
        "mood": [3, 1, 2, 1],
        "age": [30, 999, -8, 41],
        "scale": [1, 4, 7, 4],
        "plan": ["b", "x", "g", "b"],
        "since": [date(1970, 1, k) for k in (2, 3, 4, 5)],
        "waited": [90_000, 61, None, 0],
    }
    pyreadstat.write_sav(
        pd.DataFrame(columns),
        path := tmp_path / "table.sav",
        variable_value_labels={
            "region": {1: "Nörd", 2: "Süd", 9: "Refused"},
            "mood": {1: "low", 2: "fair", 3: "high"},
            "age": {999: "Refused"},
            "scale": {1: "Never", 7: "Always"},
            "plan": {"b": "Basic", "g": "Gold"},
        },
        missing_ranges={"region": [9], "age": [999, {"lo": -9, "hi": -1}], "plan": ["x"]},
        variable_measure={"mood": "ordinal"},
        variable_format={"waited": "TIME8"},
    )
    values, notes = typed(path)
    del values["waited"]
    assert values == {
        "region": ["Süd", "Nörd", None, "Süd"],
        "mood": ["high", "low", "fair", "low"],
        "age": [30, None, None, 41],
        "scale": [1, 4, 7, 4],
        "plan": ["Basic", None, "Gold", "Basic"],
        "since": [1, 2, 3, 4],
    }
    assert "'scale' is read without its labels" in notes and "'age'" not in notes
    table = read_table(path)
    assert table.types == {"region": "category", "mood": ("low", "fair", "high"), "plan": "category"}
    assert table.column("waited").to_list() == ["25:00:00", "00:01:01", None, "00:00:00"]


def test_stata_labels_and_extended_missing_values(tmp_path):
    pyreadstat.write_dta(
        pd.DataFrame({"rooms": [1, "a", 2], "debt": [0.5, 1.5, "b"]}),
        path := tmp_path / "table.dta",
        variable_value_labels={"rooms": {1: "10", 2: "20", "a": "Refused"}},
        missing_user_values={"rooms": ["a"], "debt": ["b"]},
    )
    assert typed(path) == ({"rooms": ["10", None, "20"], "debt": [0.5, 1.5, None]}, "")


def test_sas_labels_come_from_a_catalog_beside_the_file(tmp_path, monkeypatch):
    # pyreadstat cannot write a catalog.
    about = SimpleNamespace(variable_value_labels={}, variable_measure={}, variable_to_label={"sex": "SEXF"})
    formats = SimpleNamespace(value_labels={"SEXF": {1.0: "Male", 2.0: "Female"}})
    monkeypatch.setattr(
        pyreadstat, "read_sas7bdat", lambda *_, **__: (pl.DataFrame({"sex": [2.0, 1.0]}), about)
    )
    monkeypatch.setattr(pyreadstat, "read_sas7bcat", lambda *_, **__: (None, formats))
    path = write(tmp_path, bytes(12) + b"\xc2\xea\x81\x60", "table.sas7bdat")
    assert typed(path)[0] == {"sex": [2, 1]}
    write(tmp_path, "", "formats.sas7bcat")
    assert typed(path)[0] == {"sex": ["Female", "Male"]}


def test_without_the_extra(tmp_path, monkeypatch):
    pyreadstat.write_sav(PLAIN, path := tmp_path / "table.sav")
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(RiskcardError, match=r"from SPSS.*riskcard\[stats\]"):
        read_table(path)
