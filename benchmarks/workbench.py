"""How soon the workbench's page answers a change, in Chromium, on the demo and on a long simulated table.

    python benchmarks/workbench.py [--rows 100000] [--changes 12]

It runs `riskcard open` itself. Times are taken inside the page, from the change to the frame that shows it.
"""

import argparse
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from playwright.sync_api import sync_playwright
from timing import CORES, seconds, table

import riskcard

FLAGS = [f"--disable-{name}" for name in ("gpu", "background-networking", "component-update", "sync")]
READING = 8  # seconds spent on the first result, in which the processes for the folds get ready
SETTLED = "body:not([data-sending]) main[data-ready=yes][data-stage=validated]"

# Picks from a menu, and gives the milliseconds until the page has the change, new risks and new accuracy.
CHANGE = """async ([id, value, last]) => {
  const frame = () => new Promise(requestAnimationFrame);
  const text = () => document.getElementById("last")?.textContent;
  const menu = document.getElementById(id), before = text(), start = performance.now(), times = [];
  const fresh = (part) => () => !document.getElementById(part).matches(".stale");
  menu.value = value;
  menu.dispatchEvent(new Event("change", { bubbles: true }));
  for (const reached of [() => text() !== before, fresh("risks"), fresh("accuracy")].slice(0, last)) {
    while (!reached()) {
      await new Promise((resume) => new MutationObserver((_, own) => resume(own.disconnect()))
        .observe(document.body, { subtree: true, attributes: true, characterData: true, childList: true }));
    }
    await frame();
    times.push(performance.now() - start);
  }
  return times;
}"""

# Opens a view, and gives the milliseconds until it shows.
VISIT = """async (view) => {
  const start = performance.now();
  location.hash = view;
  while (!document.getElementById(`view-${view}`)) await new Promise(requestAnimationFrame);
  return performance.now() - start;
}"""


@contextmanager
def opened(browser, data, spec):
    command = [sys.executable, "-m", "riskcard", "open", data, "--spec", spec, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            page = browser.new_page(viewport={"width": 1400, "height": 900})
            page.set_default_timeout(900_000)
            page.goto(f"{server.stdout.readline().split()[-1]}#adjust")
            page.wait_for_selector(SETTLED)
            yield page
            page.close()
        finally:
            server.terminate()


def row(what, milliseconds, aim=""):
    middle, worst = np.median(milliseconds) / 1000, max(milliseconds) / 1000
    print(f"| {what} | {seconds(middle)} | {seconds(worst)} | {aim} |", flush=True)


def demo(browser, folder, count):
    """Every change gives a spec that has not been seen, so no result is reused."""
    simulation = riskcard.simulate(0, plain=True)
    simulation.table.write_csv(folder / "demo.csv")
    (folder / "demo.toml").write_text(simulation.spec_text, encoding="utf-8")
    with opened(browser, folder / "demo.csv", folder / "demo.toml") as page:
        times = []
        time.sleep(READING)
        for k, name in enumerate(simulation.inputs[:count]):
            if k % 2:
                change = f"factor-{name}", ""
            else:
                change = f"direction-{name}", "" if page.input_value(f"#direction-{name}") else "+"
            times.append(page.evaluate(CHANGE, [*change, 3]))
            page.wait_for_selector(SETTLED)
    row("Demo: new risks", [own[1] for own in times], "0.3 s")
    row("Demo: validated accuracy", [own[2] for own in times], "1 s")


def long_table(browser, folder, rows):
    X, y = table(rows, 18)
    frame = pl.DataFrame(X.round(3), [f"x{j}" for j in range(18)]).with_columns(
        client=pl.format("C{}", pl.int_range(rows)),
        left=pl.when(pl.int_range(rows) % 10 > 0).then(pl.Series(y)),
    )
    frame.write_csv(folder / "long.csv")
    (folder / "long.toml").write_text('target = "left"\nevent = 1\ncapacity = 50\n', encoding="utf-8")
    with opened(browser, folder / "long.csv", folder / "long.toml") as page:
        taken, visits = [], []
        for j in range(5):  # each gives way to the next
            taken += page.evaluate(CHANGE, [f"direction-x{j}", "+", 1])
            time.sleep(0.5)
        while page.query_selector(SETTLED) is None:
            visits += [page.evaluate(VISIT, view) for view in ("data", "outputs", "adjust")]
            time.sleep(0.3)
        _, risks, accuracy = page.evaluate(CHANGE, ["direction-x5", "+", 3])
    row(f"{rows:,} rows: a change is saved and shown, with work under way", taken)
    row(f"{rows:,} rows: another view opens, with work under way", visits)
    row(f"{rows:,} rows: new risks", [risks])
    row(f"{rows:,} rows: validated accuracy", [accuracy])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=100_000, help="of the long table; 0 leaves it out")
    parser.add_argument("--changes", type=int, default=12, help="to the demo; 0 leaves it out")
    arguments = parser.parse_args()
    print(f"{CORES} cores.\n\n| Time until | Median | Slowest | Aim |\n|---|---|---|---|")
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        if arguments.changes:
            demo(browser, Path(folder), arguments.changes)
        if arguments.rows:
            long_table(browser, Path(folder), arguments.rows)


if __name__ == "__main__":
    main()
