"""Following a page of the manual as a reader would, in the current folder."""

import io
import re
import shlex
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

from riskcard.cli.main import main

ROOT = Path(__file__).parent.parent


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", (ROOT / page).read_text(encoding="utf-8"), re.M | re.S)


def follow(page):
    """TOML is saved as spec.toml, and text must be among what the last commands printed."""
    shown = io.StringIO()
    for language, block in blocks(page):
        if language == "toml":
            Path("spec.toml").write_text(block, encoding="utf-8")
        elif language == "python":
            exec(block, {})
        elif language == "text":
            assert " ".join(block.split()) in " ".join(shown.getvalue().split())
        elif language == "sh":
            with redirect_stdout(shown := io.StringIO()), redirect_stderr(shown):
                statuses = [main(shlex.split(line)[1:]) for line in block.splitlines()]
            assert not any(statuses), shown.getvalue()
