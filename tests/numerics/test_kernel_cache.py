"""Compiled code is reused until anything in it changes, and rebuilt if it is damaged."""

import importlib
import sys

import pytest

FILES = {
    "cached_settings": "FACTOR = 2\nOFFSET = 0\n",
    "cached_inner": """
import cached_settings
from cached_settings import FACTOR
from riskcard.numerics.jit import kernel

@kernel
def inner(x):
    return FACTOR * x + cached_settings.OFFSET
""",
    "cached_outer": """
from cached_inner import inner
from riskcard.numerics.jit import kernel

@kernel
def outer(x):
    return inner(x) + 1
""",
}


@pytest.fixture
def call(tmp_path, monkeypatch):
    """Imports the kernels afresh. Gives the outer one's result, and whether it came from the cache."""
    for name, text in FILES.items():
        (tmp_path / f"{name}.py").write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path / "cache"))

    def call():
        outer = importlib.import_module("cached_outer").outer
        result = outer(10), bool(outer.stats.cache_hits)
        for name in FILES:
            del sys.modules[name]
        return result

    assert [call(), call()] == [(21, False), (21, True)]
    return call


@pytest.mark.parametrize(
    ("name", "old", "new", "result"),
    [
        ("cached_inner", "FACTOR * x", "FACTOR + x", 13),
        ("cached_settings", "FACTOR = 2", "FACTOR = 3", 31),
        ("cached_settings", "OFFSET = 0", "OFFSET = 5", 26),
        ("cached_inner", "import kernel", "import vector_kernel as kernel", 21),
    ],
)
def test_a_change_in_another_file_is_compiled(tmp_path, call, name, old, new, result):
    (tmp_path / f"{name}.py").write_text(FILES[name].replace(old, new))
    assert [call(), call()] == [(result, False), (result, True)]


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:-300] + bytes(200) + data[-100:],
    ],
    ids=["emptied", "cut short", "overwritten"],
)
def test_a_damaged_cache_is_rebuilt(tmp_path, call, suffix, damage):
    for path in tmp_path.rglob(f"*.{suffix}"):
        path.write_bytes(damage(path.read_bytes()))
    assert [call(), call()] == [(21, False), (21, True)]
