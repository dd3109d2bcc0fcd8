"""Peak memory of `riskcard score` on simulated portfolios of 1 and 5 million rows, as CSV and as Parquet.

    python benchmarks/memory.py [--rows 1000000 5000000]

Needs Linux, and about 4 GB of temporary disk space. Each figure is the peak resident size of a fresh process.
"""

import argparse
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from riskcard.export.model_file import write_model
from riskcard.portfolio.training import read_portfolio
from riskcard.schema.spec_file import parse_spec
from riskcard.workflows.simulation import simulate
from riskcard.workflows.study import run_study

BLOCK_ROWS = 100_000
# The process reports its own peak, since a child's rusage starts from the size of its parent.
SCORE = """
import re, sys
from riskcard.cli.main import main
assert main(sys.argv[1:]) == 0
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def fit_demo(folder: Path) -> Path:
    demo = simulate()
    demo.table.write_csv(folder / "demo.csv")
    study = run_study(read_portfolio(folder / "demo.csv", parse_spec(demo.spec_text)))
    write_model(study.saved, folder / "model.json")
    return folder / "model.json"


def portfolio(rows: int) -> pl.LazyFrame:
    """A block of simulated clients, repeated under new ids."""
    block = simulate(1, clients=BLOCK_ROWS // 2, rows=BLOCK_ROWS // 2, statements=0).table.drop("terminated")
    copies = range(-(-rows // BLOCK_ROWS))
    return pl.concat(block.lazy().with_columns(pl.col("client") + f"-{copy}") for copy in copies).head(rows)


def peak_megabytes(model: Path, data: Path, scores: Path) -> float:
    command = [sys.executable, "-c", SCORE, "score", str(model), str(data), "--out", str(scores)]
    return int(subprocess.run(command, check=True, capture_output=True, text=True).stdout) * 1024 / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[1_000_000, 5_000_000])
    sizes = parser.parse_args().rows
    print("| In and out | " + " | ".join(f"{rows:,} rows" for rows in sizes) + " |")
    print("|---" * (len(sizes) + 1) + "|")
    with TemporaryDirectory() as name:
        folder = Path(name)
        model = fit_demo(folder)
        for suffix, sink in (("csv", pl.LazyFrame.sink_csv), ("parquet", pl.LazyFrame.sink_parquet)):
            data, peaks = folder / f"clients.{suffix}", []
            for rows in sizes:
                sink(portfolio(rows), data)
                peaks.append(peak_megabytes(model, data, folder / f"scores.{suffix}"))
            print(f"| {suffix} | " + " | ".join(f"{peak:.0f} MB" for peak in peaks) + " |", flush=True)


if __name__ == "__main__":
    main()
