"""The options that say how to read a table, shared by the commands."""

import argparse
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from riskcard.schema.spec import FileOptions, Spec

_ROLES = {
    "target": ("COL", "the outcome column; rows where it is blank are the current portfolio"),
    "event": ("VALUE", "the outcome whose probability is the risk (default: 1, true or yes)"),
    "id": ("COL", "the column that names the client"),
    "group": ("COL", "the column that names the owner of several ids, whose rows stay in one fold"),
    "period": ("COL", "the column that says when each row was recorded"),
    "weight": ("COL", "the column that says how many cases each row stands for"),
    "value": ("COL", "the column that ranks the portfolio by value at risk"),
}
_FILE_OPTIONS = {
    "sheet": ("NAME", "the sheet of a workbook"),
    "encoding": ("NAME", "of a text file, such as windows-1250"),
    "separator": ("CHAR", "between the cells of a text file, such as ';' or tab"),
    "decimal": ("MARK", "'.' or ',': settles numbers such as 1,234"),
    "date_order": ("ORDER", "dmy, mdy or ymd: settles dates such as 03/04/05"),
}
DATA_HELP = "a CSV, TSV, xlsx, xls, ods or Parquet file, or - for standard input"


def add_data_options(parser: argparse.ArgumentParser) -> None:
    """--spec, the roles of columns, and the file options. The command adds DATA itself."""
    group = parser.add_argument_group("what the columns mean (an option overrides the spec)")
    group.add_argument("--spec", metavar="FILE", help="a spec, such as `riskcard init` prints")
    for name, (metavar, meaning) in _ROLES.items():
        group.add_argument(f"--{name}", metavar=metavar, help=meaning)
    group.add_argument("--ignore", metavar="COL", action="append", help="a column to leave out; repeatable")
    add_file_options(parser)


def add_file_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("how to read the file (needed only when a message asks)")
    for name, (metavar, meaning) in _FILE_OPTIONS.items():
        group.add_argument(f"--{name.replace('_', '-')}", metavar=metavar, help=meaning)


def file_options_from(arguments: argparse.Namespace) -> "FileOptions":
    from riskcard.schema.spec_file import build_spec

    return build_spec({"file": _given(arguments, *_FILE_OPTIONS)}).file


def spec_from(arguments: argparse.Namespace) -> "Spec":
    """The spec file, if any, overridden by the options given, `--method` among them."""
    from riskcard.analysis.portfolio import read_spec
    from riskcard.schema.spec import Spec
    from riskcard.schema.spec_file import build_spec

    spec = Spec() if arguments.spec is None else read_spec(arguments.spec)
    changes = _given(arguments, *_ROLES, "method")
    changes["ignore"] = [*spec.ignore, *(arguments.ignore or ())]
    changes["file"] = spec.file.model_dump() | _given(arguments, *_FILE_OPTIONS)
    changed = build_spec(changes)
    update = {name: getattr(changed, name) for name in changes}
    if update.get("method", spec.method) != spec.method:
        update["settings"] = {}  # they are arguments of the spec's own method
    return spec.model_copy(update=update)


def _given(arguments: argparse.Namespace, *names: str) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(arguments, name, None)) is not None}
