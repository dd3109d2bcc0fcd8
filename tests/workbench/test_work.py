"""The work is an ordinary spec, and nothing loses it."""

import io
import json
import time
import tomllib
import zipfile
from threading import Event

import polars as pl
import pytest
from report_studies import small_table
from table_files import run
from workbenches import QUICK, serving, write_demo, write_messy

import riskcard
from riskcard.workbench import run as runs
from riskcard.workbench.outputs import makers
from riskcard.workflows.files import STUDY_FILES
from riskcard.workflows.panel_simulation import simulate_panel

SMALL = f'# Mine\ntarget = "left"  # the outcome\nevent = "yes"\n{QUICK}'


@pytest.fixture
def paths(tmp_path):
    small_table(current=30).write_csv(tmp_path / "t.csv")
    (tmp_path / "t.toml").write_text(SMALL)
    return tmp_path / "t.toml", tmp_path / "t.csv"


@pytest.fixture
def client(paths):
    before = paths[1].read_bytes()
    with serving(*paths) as client:
        client.settled()
        yield client
    assert paths[1].read_bytes() == before


def stated(client):
    return tomllib.loads(client.spec.read_text())


def test_fit_on_the_saved_spec_writes_what_the_page_offers(tmp_path):
    spec, data = write_demo(tmp_path)
    with serving(spec, data, processes=2) as client:
        client.settled()
        deadline = time.monotonic() + 120
        while not client.bench.pool.is_ready and time.monotonic() < deadline:
            time.sleep(0.05)
        client.send("move", column="current_ratio", value="pricing")
        client.set("directions", "operating_margin", to="-")
        assert client.bench.pool.is_ready
        assert run("fit", data, "--spec", spec, "--out", tmp_path / "out").code == 0
        bundle = zipfile.ZipFile(io.BytesIO(client.file("results.zip")))
        for name in STUDY_FILES:
            assert client.file(name) == bundle.read(name) == (tmp_path / "out" / name).read_bytes(), name
        calls = pl.read_csv(client.file("calls.csv"))
        scores = pl.read_csv(client.file("scores.csv"), infer_schema_length=None)
        called = scores.drop_nulls("call").sort("call")
        assert calls.sort("call")["client", "reason_1"].equals(called["client", "reason_1"])
        assert calls.sort("call")["risk"].equals(called["risk"].round(3)) and "risk_low" not in calls
        assert all(client.file(name) for name in makers(client.bench.run))
        assert len(calls) == 15 and client.file("spec.toml") == spec.read_bytes()


def test_the_effect_of_a_change_is_the_difference_of_two_fits(client, paths):
    before = riskcard.fit(paths[1], spec=paths[0])
    client.act("role", column=before.fitted.schema.names[0], value="ignore")
    after, shown = riskcard.fit(paths[1], spec=paths[0]), client.text("adjust")
    moved = (before.table["band"] != after.table["band"]).filter(before.portfolio.current).sum()
    assert moved > 1 and f"{moved} clients moved to another band" in shown
    old, new = (round(study.validation.auc.estimate, 3) for study in (before, after))
    assert f"{new:.3f} AUC" in shown and f"{new - old:+.3f}".replace("-", "−") in shown


def test_a_restart_keeps_the_file_the_steps_the_review_and_the_tries(tmp_path):
    (spec := tmp_path / "spec.toml").write_text(QUICK)
    with serving(spec) as client:
        client.drop("accounts.xlsx", write_messy(tmp_path / "a.xlsx").read_bytes())
        client.act("role", column="Status", value="target")
        client.act("remedy", setting="event", value="Lost")
        client.act("role", column="Visits", value="ignore")
        client.set("capacity", to="5")  # no new model
        client.drop("later.xlsx", write_messy(tmp_path / "b.xlsx", later=True).read_bytes(), "review")
        client.act("undo")
        assert client.bench.tries == 2
        scores = client.file("scores.csv")
    with serving(spec) as client:
        assert "You have tried 2 models" in client.text("adjust") and client.file("scores.csv") == scores
        assert "later.xlsx. 40 clients" in client.text("outputs")
        client.act("redo")
        assert stated(client)["capacity"] == 5
        client.act("undo")
        client.act("undo")
        assert "ignore" not in stated(client) and client.bench.tries == 2


def test_an_edit_from_an_editor_or_another_tab_is_never_overwritten(client):
    seen = client.settled()["revision"]
    client.spec.write_bytes(theirs := f"capacity = 4 # é\n{SMALL}".replace("\n", "\r\n").encode())
    for action, fields in [
        ("set", {"values": {'["capacity"]': "9"}}),
        ("rewrite", {"text": SMALL}),
        ("undo", {}),
    ]:
        client.send(action, seen, **fields)
        assert client.spec.read_bytes() == theirs and "changed in another tab or program" in client.text()
    assert len(pl.read_csv(client.file("calls.csv"))) == 4
    client.set("noun", to="loan")
    assert client.spec.read_bytes().replace(b'noun = "loan"\r\n', b"") == theirs


def test_a_spec_broken_in_an_editor_is_left_as_it_is_until_it_is_mended(client):
    client.spec.write_text("target = left\n")
    assert "Text needs quotes" in client.text("results")
    client.set("capacity", to="3")
    assert client.spec.read_text() == "target = left\n"
    client.spec.write_text(SMALL)
    assert client.settled()["stage"] == "validated"


@pytest.mark.parametrize(
    ("harm", "words"),
    [
        (lambda client: client.set("capacity", to="-1"), "greater than or equal to 1"),
        (lambda client: client.set("horizon", to="3"), "horizon"),
        (lambda client: client.act("rewrite", text='target = "lft"'), "Did you mean 'left'"),
        (lambda client: client.drop("a.pdf", b"%PDF-1.4"), "a.pdf was not opened"),
        (lambda client: client.drop("a.csv", b""), "a.csv was not opened"),
        (lambda client: client.drop("a.csv", b"x,y\n1,2\n3,4\n"), "Start afresh"),
        (lambda client: client.drop("a.csv", b"x,y\n1,2\n3,4\n", "review"), "a.csv was not reviewed"),
    ],
)
def test_a_bad_change_or_file_leaves_the_work_as_it_was(client, harm, words):
    client.set("capacity", to="3")
    client.act("undo")
    scores = client.file("scores.csv")
    harm(client)
    assert words in client.text() and client.bench.refusal is not None
    assert (client.spec.read_text(), client.file("scores.csv"), client.bench.tries) == (SMALL, scores, 1)
    client.act("redo")
    assert stated(client)["capacity"] == 3 and list(client.spec.parent.rglob("a.*")) == []


def test_a_remedy_goes_on_top_of_what_was_refused(client):
    other = small_table(current=30).with_columns(pl.col("left").replace({"yes": "lost", "no": "kept"}))
    client.drop("other.csv", other.write_csv().encode())
    assert "other.csv was not opened" in client.text()
    client.act("remedy", setting="event", value="lost", typed=True, retry=True)
    assert (client.bench.run.data.path.name, client.settled()["stage"]) == ("other.csv", "validated")
    client.act("undo")
    assert (client.bench.run.data.path.name, client.spec.read_text()) == ("t.csv", SMALL)


def test_starting_afresh_keeps_a_copy_of_the_spec(client):
    client.drop("other.csv", b"x,y\n1,a\n3,b\n")
    client.act("afresh", refused=True)
    assert "Which column says what happened?" in client.text()
    assert [path.read_text() for path in client.spec.parent.rglob("earlier-*.toml")] == [SMALL]


def test_risks_come_before_accuracy_and_long_work_gives_way(client, monkeypatch):
    held, release, finished, study = Event(), Event(), [], runs.run_study

    def slow(portfolio, progress):
        def pause(step):
            progress(step)
            if portfolio.spec.capacity == 3 and step.done == 1:
                held.set()
                release.wait(60)

        result = study(portfolio, progress=pause)
        finished.append(portfolio.spec.capacity)
        return result

    monkeypatch.setattr(runs, "run_study", slow)
    client.send("set", values={'["capacity"]': "3"})
    assert held.wait(60)
    news, first = client.json("news?view=adjust"), client.bench.run.jobs["fit"]
    assert (news["stage"], news["doing"]) == ("fitted", "Validating: 1 of 3 fits") and "Measuring" in news[
        "html"
    ]
    client.set("capacity", to="4")
    release.set()
    first._thread.join(60)
    assert finished == [4] and len(pl.read_csv(client.file("calls.csv"))) == 4


def test_a_changed_table_is_fitted_again(paths):
    with serving(*paths) as client:
        client.settled()
        small_table(current=30).head(100).write_csv(paths[1])
        client.settled()
        assert len(pl.read_csv(client.file("scores.csv"))) == 100


@pytest.mark.parametrize("content", ["{", json.dumps({"steps": [], "position": 0})])
def test_a_damaged_journal_costs_only_the_steps(paths, content):
    (folder := paths[0].with_name("t.workbench")).mkdir()
    (folder / "journal.json").write_text(content)
    with serving(*paths) as client:
        assert client.settled()["stage"] == "validated" and client.spec.read_text() == SMALL


def test_a_panels_end_dates_are_the_likeliest_outcome_and_take_a_horizon(paths):
    simulate_panel(accounts=120)[0].write_csv(paths[1])
    paths[0].write_text(QUICK)
    with serving(*paths) as client:
        client.settled()
        assert client.bench.run.glance.likely_outcomes[0].name == "churn_date"
        client.send("role", column="churn_date", value="target")
        client.set("horizon", to="2")
        assert "within 2 quarters" in client.text() and "The event" not in client.text()


@pytest.mark.parametrize("method", ["cart", "logistic"])
def test_every_view_draws_for_several_classes_and_no_current_rows(paths, method):
    table = small_table(current=30).drop_nulls("left")
    table.with_columns(left=pl.Series(["a", "b", "c"] * len(table))[: len(table)]).write_csv(paths[1])
    paths[0].write_text(f'target = "left"\n{QUICK}')
    with serving(*paths) as client:
        client.set("method", to=method)
        assert "Every row has an outcome" in client.text("data")
        assert "cannot support a model" in client.text("results") and "AUC" in client.text("adjust")
        assert "name clients" in client.text("questions") or "Group the inputs" in client.text("questions")
        assert "scores.csv" in client.text("outputs")


def test_a_status_that_means_not_known_yet_is_settled_from_its_note(paths):
    small_table(current=30).with_columns(pl.col("left").fill_null("Current")).write_csv(paths[1])
    paths[0].write_text(f'target = "left"\nevent = "yes"\ncapacity = 4\n{QUICK}')
    with serving(*paths) as client:
        client.settled()
        assert "If one of them means not known yet" in client.text()
        assert client.bench.run.study.calls.basis == "likeness"
        client.act("remedy", setting="pending", value="Current", typed=True)
        client.settled()
        assert len(pl.read_csv(client.file("calls.csv"))) == 4
        assert client.bench.run.study.portfolio.current.sum() == 30


def test_the_table_that_was_fitted_to_gives_a_lone_period_its_history(tmp_path):
    first, later = simulate_panel(accounts=120)
    first.write_csv(data := tmp_path / "t.csv")
    (spec := tmp_path / "t.toml").write_text(f'target = "churn_date"\nhistory = ["active_users"]\n{QUICK}')
    newest = later.filter(quarter=later["quarter"].max())
    with serving(spec, data) as client:
        client.settled()
        client.drop("newest.csv", newest.write_csv().encode(), "review")
        assert f"newest.csv. {len(newest)} clients" in client.text("outputs")
