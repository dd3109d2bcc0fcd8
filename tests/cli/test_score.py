import subprocess
import sys
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from table_files import CASES, run, write

from riskcard import Logistic, save, simulate
from riskcard.export.model_file import read_model
from riskcard.portfolio.later import read_for_model
from riskcard.portfolio.training import read_portfolio
from riskcard.schema.spec import Spec
from riskcard.schema.spec_file import parse_spec
from riskcard.tables import delimited, parquet

TRAIN = CASES / "id_column" / "train.csv"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fit")
    assert run("fit", TRAIN, "--target", "quit", "--out", folder).code == 0
    return folder / "model.json"


def test_scoring_the_training_file_repeats_the_fit(model):
    fitted = pl.read_csv(model.with_name("scores.csv")).drop("risk_out_of_fold")
    assert run("score", model, TRAIN).scores.equals(fitted)


def test_a_file_in_another_style_scores_alike(model, tmp_path):
    plain = run("score", model, write(tmp_path, "client,debt,spend,region\n007,0.25,1200,west\n"))
    other = run(
        "score", model, write(tmp_path, "REGION;Spend;Debt;extra;CLIENT\n West;1.200 €;25,0%;x;007\n")
    )
    assert other.out == plain.out and "\n007," in plain.out


def test_trainings_decimal_mark_settles_a_file_of_its_own_style_only(model, tmp_path):
    expected = run("score", model, write(tmp_path, "debt,spend,region\n0,1200,west\n")).out
    assert run("score", model, write(tmp_path, 'debt,spend,region\n0,"1,200",west\n')).out == expected
    refused = run("score", model, write(tmp_path, "debt;spend;region\n0;1,200;west\n"))
    assert (refused.code, refused.out) == (2, "") and "--decimal" in refused.err


def test_every_row_gets_a_result_and_an_unreadable_cell_a_flag(model, tmp_path):
    text = "client,debt,spend,region\n=a,high,lots,west\nb,0.5,100,west\nc,,,\nd,0.5,oops,#REF!\n"
    result = run("score", model, write(tmp_path, text))
    scores = result.scores
    assert scores["client"].to_list() == ["'=a", "b", "c", "d"] and scores["risk"].is_between(0, 1).all()
    assert scores["flags"].str.count_matches("unreadable").to_list() == [2, None, 0, 2]
    assert "lines 2 ('lots') and 5 ('oops')" in result.err


def test_batches_and_formats_give_one_result(model, tmp_path, monkeypatch):
    table = pl.read_csv(TRAIN)
    table = table.with_columns(table["debt"].cast(pl.String).scatter(100, "oops"))
    table.write_csv(tmp_path / "in.csv")
    table.write_parquet(tmp_path / "in.parquet")
    whole = run("score", model, tmp_path / "in.csv")
    monkeypatch.setattr(delimited, "CHUNK_CHARACTERS", 500)
    monkeypatch.setattr(parquet, "BATCH_CELLS", 170)
    for name in ("in.csv", "in.parquet"):
        assert run("score", model, tmp_path / name, "--out", tmp_path / "out.parquet").code == 0
        scores = pl.read_parquet(tmp_path / "out.parquet")
        assert scores.select("client", "flags").equals(whole.scores.select("client", "flags"))
        np.testing.assert_allclose(scores["risk"], whole.scores["risk"], rtol=1e-12)
    portfolio = read_for_model(tmp_path / "in.csv", read_model(model))
    assert portfolio.unreadable["debt"].arg_true().to_list() == [100]
    assert portfolio.outcome.tolist() == table["quit"].to_list()


def test_a_late_cell_cannot_contradict_how_earlier_ones_were_read(model, tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "CHUNK_CHARACTERS", 500)
    data = write(tmp_path, "debt,spend,region\n" + "0,1.200,west\n" * 200 + '0,"1.200,5",west\n')
    (out := tmp_path / "out.csv").write_text("old")
    result = run("score", model, data, "--out", out)
    assert result.code == 2 and "--decimal" in result.err and out.read_text() == "old"


def test_an_input_is_never_overwritten(model, tmp_path):
    data = write(tmp_path, TRAIN.read_bytes())
    (tmp_path / "link.csv").symlink_to(data)
    for out in (data, tmp_path / "link.csv", model):
        assert "also an input" in run("score", model, data, "--out", out).err
    assert data.read_bytes() == TRAIN.read_bytes()


def test_a_model_saved_from_python_scores_a_file(tmp_path):
    rng = np.random.default_rng(0)
    inputs = pl.DataFrame(
        {
            "paid": rng.random(80) < 0.5,
            "since": [date(2004, 1, 1) + timedelta(int(days)) for days in rng.integers(900, size=80)],
            "plan": rng.choice(["01", "02", "NA"], 80),
            "auto": rng.choice(["yes", "no"], 80),
        }
    )
    fitted = Logistic().fit(inputs, rng.integers(2, size=80))
    save(fitted, tmp_path / "model.json")
    inputs.with_columns(auto=pl.col("auto") == "yes", client=pl.int_range(80)).write_csv(tmp_path / "in.csv")
    scores = run("score", tmp_path / "model.json", tmp_path / "in.csv").scores
    np.testing.assert_allclose(scores["risk"], fitted.predict_proba(inputs)[:, 1], rtol=1e-12)
    assert scores["flags"].is_null().all() and scores["client"].to_list() == list(range(80))


def test_a_model_of_a_bare_array_matches_by_position(tmp_path):
    values = np.random.default_rng(0).normal(size=(40, 2))
    fitted = Logistic().fit(values, [0, 1] * 20)
    save(fitted, tmp_path / "model.json")
    pl.DataFrame(values, ["a", "b"]).write_csv(tmp_path / "in.csv")
    scores = run("score", tmp_path / "model.json", tmp_path / "in.csv").scores
    np.testing.assert_allclose(scores["risk"], fitted.predict_proba(values)[:, 1], rtol=1e-12)


def test_scoring_a_card_imports_nothing_heavy(model):
    script = (
        "import sys; from riskcard.cli.main import main; main(sys.argv[1:]); "
        "assert not {'sklearn', 'scipy', 'numba', 'matplotlib', 'pandas'} & set(sys.modules)"
    )
    result = subprocess.run(
        [sys.executable, "-c", script, "score", model, "-"], input=TRAIN.read_bytes(), capture_output=True
    )
    assert result.returncode == 0 and result.stdout.count(b"\n") == 121, result.stderr


def test_the_printed_spec_changes_nothing(tmp_path):
    table = pl.read_csv(TRAIN).rename({"debt": 'net "debt" [é]'})
    table.with_columns(
        zip=pl.format("0{}", pl.int_range(120) % 3),
        paid=pl.when(pl.col("spend") % 2 == 0).then(pl.lit("Y")).otherwise(pl.lit("no")),
        region_code=pl.col("spend") % 4,
        quarter=pl.lit("Q1 2004"),
        born=pl.date(1900 + pl.int_range(120), 1, 1),
    ).write_csv(data := tmp_path / "in.csv", separator=";")
    printed = run("init", data, "--target", "QUIT", "--decimal", ".").out
    spec = parse_spec(printed)
    assert spec.types["zip"] == "category" and spec.file.decimal == "."
    without, with_spec = read_portfolio(data, Spec(target="quit")), read_portfolio(data, spec)
    assert with_spec.inputs.equals(without.inputs) and with_spec.reading == without.reading
    assert (spec.id, spec.period, spec.event) == ("client", "quarter", 1)
    assert run("init", data, "--spec", write(tmp_path, printed, "spec.toml")).out == printed


def test_the_usual_jobs_wait_for_neither_scikit_learn_nor_scipys_optimisers(tmp_path):
    demo = simulate(0, plain=True)
    demo.table.write_csv(tmp_path / "t.csv")
    (tmp_path / "t.toml").write_text(demo.spec_text + "\n[validation]\nfolds = 2\nrepeats = 1\n")
    jobs = ["fit --out a", "fit --out b --method points", "ask --form q.html"]
    script = (
        "import sys; from riskcard.cli.main import main\n"
        f"assert not any(main([*job.split(), 't.csv', '--spec', 't.toml']) for job in {jobs})\n"
        "assert not {'sklearn', 'scipy.optimize', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True, cwd=tmp_path, capture_output=True)
