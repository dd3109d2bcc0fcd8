"""A frame goes the way that a file does, and results come back in kind."""

import io
import json
import pickle
import warnings
from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from report_studies import small_table
from table_files import CASES, run

import riskcard
from riskcard import Bands, Factor, RiskcardError, Riskier
from riskcard.messages import as_option

QUICK = {"target": "quit", "repeats": 1}
OPTIONS = {"text_labels": {"event": "lost"}, "weights": {"weight": "w"}}
# No frame has two columns of one name or a formula, and the Gower table has no outcome.
NAMES = sorted(
    {path.name for path in CASES.iterdir() if path.is_dir()} - {"duplicate_header", "xlsx_formula", "gower"}
)


def read(library, path):
    text = path.read_bytes().decode("cp1252" if "euro" in path.parent.name else "utf-8")
    euro = "euro" in path.parent.name
    if library == "polars":
        options = {"separator": ";", "decimal_comma": True} if euro else {}
        return pl.read_csv(text.encode(), infer_schema_length=None, **options)
    options = {"sep": ";", "decimal": ","} if euro else {}
    return pd.read_csv(io.StringIO(text), keep_default_na=False, na_values=[""], **options)


def attempt(job, *arguments, **options):
    try:
        return job(*arguments, **options)
    except RiskcardError as error:
        return error


def in_lines(note):
    """A frame's row 7 is line 9 of its file."""
    return note.worded(as_option).replace("row 7 ", "line 9 ")


@pytest.mark.parametrize("library", ["pandas", "polars"])
@pytest.mark.parametrize("name", NAMES)
def test_a_frame_gives_the_commands_risks_notes_and_verdict(name, library, tmp_path):
    folder, options = CASES / name, OPTIONS.get(name, {})
    (tmp_path / "spec.toml").write_text("[validation]\nrepeats = 1\n")
    flags = [part for key, value in options.items() for part in (f"--{key}", value)]
    command = run(
        "fit",
        folder / "train.csv",
        "--target",
        "quit",
        "--spec",
        tmp_path / "spec.toml",
        "--out",
        tmp_path,
        *flags,
    )
    study = attempt(riskcard.fit, read(library, folder / "train.csv"), **QUICK, **options)
    if command.code:
        assert command.err == f"riskcard: {study.note.worded(as_option)}\n"
        return
    record = json.loads((tmp_path / "validation.json").read_text())
    assert (study.verdict.worded(as_option), study.supported) == (record["verdict"], record["supported"])
    assert [*map(in_lines, study.notes)] == [note for note in record["notes"] if "Windows-1252" not in note]
    written = pl.read_csv(tmp_path / "scores.csv", infer_schema_length=None)
    assert [*study.scores.columns, "line"] == written.columns
    for column in ("risk", "risk_low", "risk_out_of_fold"):
        np.testing.assert_allclose(study.scores[column], written[column], atol=1e-12)
    if (later := folder / "score.csv").exists():
        scored = run("score", tmp_path / "model.json", later)
        scores = attempt(riskcard.score, study, read(library, later), on_note=lambda note: None)
        if scored.code:
            assert scored.err == f"riskcard: {scores.note.worded(as_option)}\n"
        else:
            np.testing.assert_allclose(scores["risk"], scored.scores["risk"], atol=1e-12)


@pytest.fixture(scope="module")
def demo():
    return riskcard.simulate()


@pytest.fixture(scope="module")
def study(demo):
    return riskcard.fit(demo.table, "terminated", repeats=1)


def test_a_study_writes_what_the_command_does(demo, tmp_path):
    demo.table.write_csv(data := tmp_path / "clients.csv")
    (spec := tmp_path / "spec.toml").write_text(demo.spec_text)
    assert run("fit", data, "--spec", spec, "--out", tmp_path / "command").code == 0
    written = riskcard.fit(data, spec=spec).write(tmp_path / "python")
    assert sorted(path.name for path in written) == sorted(
        path.name for path in (tmp_path / "command").iterdir()
    )
    assert all(path.read_bytes() == (tmp_path / "command" / path.name).read_bytes() for path in written)


def test_a_study_never_replaces_its_own_table(demo, tmp_path):
    demo.table.write_csv(data := tmp_path / "scores.csv")
    with pytest.raises(RiskcardError, match="also an input"):
        riskcard.fit(data, "terminated", repeats=1).write(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["scores.csv"]


def test_keywords_say_all_that_a_spec_does(demo, tmp_path):
    text = (
        demo.spec_text
        + "\n[bands]\ncuts = [0.2, 0.6]\n[validation]\nrepeats = 1\n[settings]\ninteractions = false\n"
    )
    (spec := tmp_path / "spec.toml").write_text(text)
    from_file = riskcard.fit(demo.table, spec=spec)
    statements = from_file.model.knowledge
    assert isinstance(statements[0], Riskier) and isinstance(demo.factors["pricing"], Factor)
    keywords = {"factors": demo.factors, "directions": demo.directions, "knowledge": statements}
    keywords |= {"bands": Bands(cuts=(0.2, 0.6)), "settings": {"interactions": False}, "repeats": 1}
    assert riskcard.fit(demo.table, "terminated", value="annual_revenue", **keywords).scores.equals(
        from_file.scores
    )
    assert riskcard.fit(demo.table, spec=spec, ignore="price_increase").portfolio.spec.ignore == (
        "price_increase",
    )
    with pytest.raises(RiskcardError, match="Did you mean 'ignore'"):
        riskcard.fit(demo.table, "terminated", ignored=["client"])


def test_an_index_names_the_clients_and_comes_back(demo, study):
    for index in (["client"], ["client", "quarter"]):
        table = demo.table.to_pandas().set_index(index)
        indexed = riskcard.fit(table, "terminated", repeats=1)
        assert indexed.scores.index.equals(table.index) and "client" not in indexed.scores
        np.testing.assert_allclose(indexed.scores["risk_out_of_fold"], study.scores["risk_out_of_fold"])
    shuffled = demo.table.to_pandas().sample(frac=1, random_state=0)
    np.testing.assert_allclose(riskcard.score(study, shuffled).sort_index()["risk"], study.scores["risk"])


def test_columns_keep_the_types_that_a_frame_declares():
    table = small_table().to_pandas()
    table["size"] = pd.Categorical(["S", "M", "L"] * 40, ["S", "M", "L"], ordered=True)
    table["zone"] = pd.Categorical([1, 2, 3, 4] * 30)
    table["joined"] = [date(2020, 1, 1 + k % 28) for k in range(120)]
    table["wait"] = pd.to_timedelta(np.arange(120) % 7, unit="D")
    table["count"] = pd.array([None, *range(1, 11), 3] * 10, dtype="Int64")
    table["mixed"] = pd.Series([1.234, "n/a", 2, 7.5, 3] * 24, dtype=object)
    study = riskcard.fit(table, "left", directions={"size": "+"}, types={"joined": "number"}, repeats=1)
    columns = {column.name: column for column in study.fitted.schema.columns}
    assert columns["size"].levels == ("S", "M", "L") and columns["zone"].kind == "category"
    assert (columns["joined"].low, columns["wait"].high, columns["mixed"].low) == (18262, 6, 1.234)
    assert columns["count"].blank_share == pytest.approx(1 / 12)


def test_one_case_is_a_dict_or_a_series(demo, study):
    row, expected = demo.table.row(200, named=True), study.scores["risk"][200]
    assert riskcard.score(study, row)["risk"].item() == pytest.approx(expected)
    series = demo.table.to_pandas().iloc[200]
    assert riskcard.score(study, series).loc[200, "risk"] == pytest.approx(expected)
    for case in (row, series):
        assert study.model.predict_proba(case)[0, 1] == pytest.approx(expected)
        assert riskcard.client_card(study, case).risk == pytest.approx(expected)
    assert riskcard.client_card(study, row, "Acme").client == "Acme"
    assert riskcard.scorecards(study.model, series).index.tolist() == [200]


def test_scores_come_back_as_the_kind_of_frame_that_came_in(demo, study, tmp_path):
    study.write(tmp_path)
    assert isinstance(riskcard.score(tmp_path / "model.json", demo.table.to_arrow()), pa.Table)
    assert riskcard.score(study.model, demo.table.lazy())["risk"].equals(study.scores["risk"])
    assert isinstance(riskcard.review(study, demo.table.to_pandas()).scores, pd.DataFrame)


def test_scoring_warns_of_what_matters(demo, study):
    later = demo.table.with_columns(demo.table["prior_rescoping"].clone().scatter(0, "perhaps"))
    with pytest.warns(UserWarning, match="'prior_rescoping' has a level unseen"):
        riskcard.score(study, later)
    with warnings.catch_warnings(action="error"):
        riskcard.score(study, demo.table)


def test_a_review_of_frames_is_that_of_the_command(demo, study, tmp_path):
    study.write(tmp_path)
    now, before = demo.table.tail(84), demo.table.head(148)
    now.write_csv(tmp_path / "now.csv")
    before.write_csv(tmp_path / "before.csv")
    run(
        "review",
        tmp_path / "model.json",
        tmp_path / "now.csv",
        "--previous",
        tmp_path / "before.csv",
        "--out",
        tmp_path,
    )
    review, record = (
        riskcard.review(study, now.to_pandas(), before),
        json.loads((tmp_path / "review.json").read_text()),
    )
    assert (
        review.verdict == record["verdict"]
        and len(review.changes.moves) == len(record["changes"]["moves"]) > 0
    )
    assert len(review.write(tmp_path / "again")) == 3 and review.verdict in review._repr_html_()


def test_a_study_shows_itself_and_keeps_users_text_as_text():
    table = small_table(current=5).with_columns(client=pl.format("<b>{}</b>", pl.int_range(120)))
    study = riskcard.fit(table, "left", repeats=1)
    html = study._repr_html_()
    assert study.verdict in html and "&lt;b&gt;119" in html and "<b>119" not in html
    assert "types={&#39;client&#39;" in html and repr(study).startswith(study.verdict)
    again = pickle.loads(pickle.dumps(study))
    assert (again.verdict.plain, again.notes[0].remedy) == (study.verdict.plain, study.notes[0].remedy)


def test_progress_is_reported(demo, study):
    steps = []
    riskcard.fit(demo.table, "terminated", folds=3, repeats=1, progress=steps.append)
    assert [(step.done, step.total) for step in steps if step.task == "Validating"] == [
        (k, 3) for k in range(4)
    ]
    riskcard.score(study, demo.table, progress=steps.append)
    assert str(steps[-1]) == "Scoring: 232 of 232 rows"


def test_scores_join_the_frame_that_they_came_from():
    table = small_table().to_pandas().assign(id=np.arange(120) + 7).rename_axis("risk")
    study = riskcard.fit(table, "left", id="id", repeats=1)
    for scores in (study.scores, riskcard.score(study, table)):
        assert table.merge(scores, on="id")["risk"].tolist() == study.table["risk"].to_list()


def test_a_studys_bands_hold_by_every_route(tmp_path):
    table = small_table()
    study = riskcard.fit(table, "left", bands={"cuts": [0.05, 0.1]}, repeats=1, out=tmp_path)
    loaded, bands = riskcard.load(tmp_path / "model.json"), study.scores["band"]
    for model in (study, study.model, loaded):
        assert riskcard.scorecards(model, table)["band"].equals(bands)
        assert riskcard.score(model, table.to_pandas().to_dict())["band"].equals(bands)
    assert not riskcard.scorecards(loaded.fit(table.drop("left"), table["left"]), table)["band"].equals(bands)


def test_pandas_periods_are_periods_and_an_order_across_years_is_refused():
    weeks = pd.period_range("2020-01-06", periods=4, freq="W")
    table = small_table().to_pandas().assign(id=np.arange(120) // 4, week=[*weeks] * 30)
    statement = Riskier("debt", 1, 2, period=weeks[1])
    study = riskcard.fit(table, "left", period="week", knowledge=[statement], repeats=1)
    assert study.saved.trained_until == str(weeks[-1])
    months = ["Nov", "Dec", "Jan", "Feb"]
    with pytest.raises(RiskcardError, match="not the calendar's"):
        riskcard.fit(
            table.assign(week=pd.Categorical(months * 30, months, ordered=True)), "left", period="week"
        )
