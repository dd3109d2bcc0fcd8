"""The options that say where folds are fitted."""

import argparse
from typing import Any


def add_worker_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("where the folds run; results stay the same")
    group.add_argument(
        "--jobs", type=int, metavar="N", help="fit N folds at a time on threads; -1 for every core"
    )
    group.add_argument("--scheduler", metavar="ADDRESS", help="a Dask scheduler, such as tcp://HOST:8786")


def workers_from(arguments: argparse.Namespace) -> dict[str, Any]:
    return {"n_jobs": arguments.jobs, "scheduler": arguments.scheduler, "progress": True}
