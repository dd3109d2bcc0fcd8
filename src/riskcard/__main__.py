"""`python -m riskcard`."""

from riskcard.cli.main import program

raise SystemExit(program())
