"""The options that commands share. Each is a keyword of the same name in Python."""

import argparse
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from riskcard.portfolio.portfolio import Portfolio

_ROLES = {
    "target": ("COL", "the outcome column; rows where it is blank are the current portfolio"),
    "event": ("VALUE", "the outcome whose probability is the risk (default: 1, true or yes)"),
    "id": ("COL", "the column that names the client"),
    "alias": ("COL", "a second name to show beside the id, such as a company's beside its number"),
    "group": ("COL", "the column that names the owner of several ids, whose rows stay in one fold"),
    "period": ("COL", "the column that says when each row was recorded"),
    "subperiod": ("COL", "the quarter, month or week, where the period holds only the year"),
    "weight": ("COL", "the column that says how many cases each row stands for"),
    "value": ("COL", "the column that ranks the portfolio by value at risk"),
    "owner": ("COL", "the column that says who looks after each client, for their call lists"),
}
_LISTS = {
    "also_event": ("VALUE", "another outcome that counts as the event"),
    "pending": ("VALUE", "an outcome that means not known yet, such as Open"),
    "ignore": ("COL", "a column to leave out"),
    "protected": ("COL", "a column, such as sex, that is never an input and is audited for fairness"),
}
_TIME_OPTIONS = {
    "horizon": ("N", "the risk is that of the event within N periods, or N in the units of the time"),
    "time": ("COL", "how long each row was followed or, with start dates, until when"),
    "start": ("COL", "the date from which each row was followed"),
    "as_of": ("DATE", "with start dates, the day of the export (default: the latest date in the table)"),
    "outcome_as": ("KIND", "date, status, flag or written: how a panel's outcome is laid out"),
    "last_period": ("STATE", "finished or unfinished: whether the latest period is over"),
}
_FILE_OPTIONS = {
    "sheet": ("NAME", "the sheet of a workbook"),
    "encoding": ("NAME", "of a text file, such as windows-1250"),
    "separator": ("CHAR", "between the cells of a text file, such as ';' or tab"),
    "decimal": ("MARK", "'.' or ',': settles numbers such as 1,234"),
    "date_order": ("ORDER", "dmy, mdy or ymd: settles dates such as 03/04/05"),
}
DATA_HELP = "a CSV, TSV, xlsx, xls, ods, Parquet, SPSS, Stata or SAS file, or - for standard input"


def add_data_options(parser: argparse.ArgumentParser) -> None:
    """--spec, the roles of columns, and the file options. The command adds DATA itself."""
    group = parser.add_argument_group("what the columns mean (an option overrides the spec)")
    group.add_argument("--spec", metavar="FILE", help="a spec, such as `riskcard init` writes")
    for name, (metavar, meaning) in _ROLES.items():
        group.add_argument(f"--{name}", metavar=metavar, help=meaning)
    for name, (metavar, meaning) in _LISTS.items():
        option = f"--{name.replace('_', '-')}"
        group.add_argument(option, metavar=metavar, action="append", help=f"{meaning}; repeatable")
    group = parser.add_argument_group("time: follow-up, or a panel with a row for each client and period")
    for name, (metavar, meaning) in _TIME_OPTIONS.items():
        group.add_argument(f"--{name.replace('_', '-')}", metavar=metavar, help=meaning)
    meaning = "add this column's change since the client's earlier rows as an input; repeatable"
    group.add_argument("--history", metavar="COL", action="append", help=meaning)
    add_file_options(parser)


def add_file_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("how to read the file (needed only when a message asks)")
    for name, (metavar, meaning) in _FILE_OPTIONS.items():
        group.add_argument(f"--{name.replace('_', '-')}", metavar=metavar, help=meaning)


def add_worker_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("where the work runs; results stay the same")
    group.add_argument(
        "--jobs", type=int, metavar="N", help="fit N folds at a time, on no more threads; -1 for every core"
    )
    group.add_argument("--scheduler", metavar="ADDRESS", help="a Dask scheduler, such as tcp://HOST:8786")


def add_shift_option(parser: argparse.ArgumentParser) -> None:
    meaning = "go on though this input seems rescaled, recoded or emptied since training; repeatable"
    parser.add_argument("--accept-shift", metavar="COL", action="append", help=meaning)


def add_validation_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("how accuracy is measured")
    meaning = "repeated, loo or forward (default: repeated, unless forward is clearly lower)"
    group.add_argument("--scheme", metavar="NAME", help=meaning)
    meaning = "copies, interpolated or similar: such rows are real and separate clients; repeatable"
    group.add_argument("--skip-challenge", metavar="KIND", action="append", help=meaning)


def validation_keywords(arguments: argparse.Namespace) -> dict[str, Any]:
    return {"scheme": arguments.scheme, "skip_challenge": arguments.skip_challenge}


def file_keywords(arguments: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(arguments, name) for name in _FILE_OPTIONS}


def data_keywords(arguments: argparse.Namespace) -> dict[str, Any]:
    """All that `add_data_options` adds, but for --spec."""
    names = (*_ROLES, *_LISTS, "history", *_TIME_OPTIONS, *_FILE_OPTIONS)
    return {name: getattr(arguments, name) for name in names}


def worker_keywords(arguments: argparse.Namespace) -> dict[str, Any]:
    return {"n_jobs": arguments.jobs, "scheduler": arguments.scheduler, "progress": True}


def portfolio_from(arguments: argparse.Namespace, **more: Any) -> "Portfolio":
    from riskcard.portfolio.training import read_portfolio
    from riskcard.workflows.options import spec_with

    return read_portfolio(arguments.data, spec_with(arguments.spec, data_keywords(arguments) | more))
