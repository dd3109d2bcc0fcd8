"""Outputs open in Excel, are replaced all together or not at all, and leave nothing else behind."""

import io
import os
import signal
import stat
import subprocess
import sys
import time
from codecs import BOM_UTF8
from pathlib import Path

import polars as pl
import pytest
from table_files import CASES, run

from riskcard.errors import RiskcardError
from riskcard.tables.outputs import write_outputs
from riskcard.tables.read import read_table
from riskcard.tables.write import write_batches, write_csv

SCORES = pl.DataFrame({"client": ["Café Łódź"], "risk": ["0.5"]})
NAMES = ("model.json", "scores.csv", "report.html")
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions, pipes and signals")


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


@pytest.mark.parametrize("name", ["scores.csv", "scores.tsv"])
def test_a_file_tells_excel_its_encoding_once(tmp_path, name):
    write_batches([SCORES, SCORES], path := tmp_path / name)
    assert path.read_bytes().startswith(BOM_UTF8 + b"client") and path.read_bytes().count(BOM_UTF8) == 1
    write_outputs({path: SCORES})
    assert path.read_bytes().startswith(BOM_UTF8 + b"client") and read_table(path).cells.equals(SCORES)


@posix
def test_streams_and_pipes_get_no_mark(tmp_path):
    write_csv([SCORES], stream := io.BytesIO())
    os.mkfifo(pipe := tmp_path / "scores.csv")
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:  # noqa: PTH123
        write_batches([SCORES], pipe)
        assert reader.read() == stream.getvalue() == SCORES.write_csv().encode()


@pytest.mark.parametrize("locked", NAMES)
@pytest.mark.parametrize("others_exist", [True, False])
def test_a_locked_output_leaves_all_as_they_were(tmp_path, monkeypatch, locked, others_exist):
    for name in NAMES if others_exist else [locked]:
        (tmp_path / name).write_text(f"old {name}")
    before, replace = contents(tmp_path), os.replace

    def as_windows(source, target):
        if locked in (Path(source).name, Path(target).name):
            raise PermissionError(13, "The process cannot access the file")
        replace(source, target)

    monkeypatch.setattr(os, "replace", as_windows)
    with pytest.raises(RiskcardError, match=f"{locked}.*open in another program"):
        write_outputs({tmp_path / name: "new" for name in NAMES})
    assert contents(tmp_path) == before


@pytest.mark.parametrize("step", range(1, 6))
def test_an_interruption_after_any_step_leaves_one_set(tmp_path, monkeypatch, step):
    write_outputs({tmp_path / name: "old" for name in NAMES})
    steps, replace = [], os.replace

    def interrupted(source, target):
        steps.append(replace(source, target))
        if len(steps) == step:
            raise KeyboardInterrupt

    monkeypatch.setattr(os, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write_outputs({tmp_path / name: "new" for name in NAMES})
    assert contents(tmp_path) == dict.fromkeys(NAMES, "new" if step == 5 else "old")


@posix
def test_new_outputs_have_ordinary_permissions_and_old_ones_keep_theirs(tmp_path):
    (plain := tmp_path / "plain").mkdir()
    (plain / "file").touch()
    (shared := tmp_path / "shared").touch()
    shared.chmod(0o660)
    write_outputs({(new := tmp_path / "out" / "new"): "", shared: "new"})
    assert (new.stat().st_mode, new.parent.stat().st_mode) == (
        (plain / "file").stat().st_mode,
        plain.stat().st_mode,
    )
    assert stat.S_IMODE(shared.stat().st_mode) == 0o660


@posix
@pytest.mark.parametrize("name", ["scores.csv", "scores.parquet"])
def test_sigterm_leaves_nothing_behind(tmp_path, name):
    assert run("fit", CASES / "id_column" / "train.csv", "--target", "quit", "--out", tmp_path).code == 0
    (scratch := tmp_path / "scratch").mkdir()
    command = ["score", tmp_path / "model.json", "-", "--out", scratch / "new" / "folder" / name]
    with subprocess.Popen(
        [sys.executable, "-m", "riskcard", *command],
        stdin=subprocess.PIPE,
        env=os.environ | {"TMPDIR": str(scratch)},
    ) as job:
        while job.poll() is None and not any(scratch.glob("riskcard-*/input")):  # it now waits for its input
            time.sleep(0.02)
        assert any(scratch.glob("new/folder/*"))
        job.terminate()
        assert job.wait(60) == 128 + signal.SIGTERM
    assert list(scratch.iterdir()) == []
