"""Open a workbench in the browser: drop a table, say what you know, and see the validated result at once."""

import argparse
from pathlib import Path

from riskcard.errors import RiskcardError
from riskcard.messages import Remedy
from riskcard.report.console import announcing_compilation, say

USUAL_SPEC = Path("riskcard-work", "spec.toml")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, nargs="?", metavar="DATA", help="a table (default: drop one)")
    parser.add_argument(
        "--spec",
        type=Path,
        metavar="FILE",
        help=f"where the work is saved (default: DATA's name with .toml, or {USUAL_SPEC})",
    )
    parser.add_argument("--port", type=int, default=0, metavar="N", help="default: any that is free")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")


def run(arguments: argparse.Namespace) -> None:
    import secrets
    import socket
    import webbrowser
    from contextlib import closing, suppress
    from threading import Thread

    from riskcard.workbench.guard import LOOPBACK
    from riskcard.workbench.journal import Journal

    data = arguments.data
    if data is not None and not data.is_file():
        raise RiskcardError(f"Cannot read {str(data)!r}: there is no such file.", "cannot_read")
    spec = arguments.spec or (USUAL_SPEC if data is None else data.with_suffix(".toml"))
    try:
        listener = socket.create_server((LOOPBACK, arguments.port))
    except (OSError, OverflowError):
        remedy = Remedy("Choose another", "port")
        raise RiskcardError(f"Port {arguments.port} is not to be had.", "argument", (), remedy) from None
    with listener:
        journal, key = Journal(spec, data), secrets.token_urlsafe(24)
        address = f"http://{LOOPBACK}:{listener.getsockname()[1]}/{key}/"
        print(f"The workbench is at {address}", flush=True)
        say(f"The work is saved in {spec} as it changes. Press Ctrl-C to stop.")
        if not arguments.no_browser:  # it waits in the listener's queue while the rest is imported
            Thread(target=webbrowser.open, args=(address,), daemon=True).start()

        from riskcard.workbench.bench import Bench
        from riskcard.workbench.pool import Pool
        from riskcard.workbench.server import server_for

        with announcing_compilation(), closing(Bench(journal, Pool())) as bench, suppress(KeyboardInterrupt):
            server_for(bench, key, listener).run([listener])
