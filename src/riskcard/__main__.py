"""`python -m riskcard`."""

from riskcard.cli.main import main

raise SystemExit(main())
