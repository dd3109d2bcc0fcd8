"""Numba's cache of compiled code, made to notice a change in anything compiled in, and to survive damage."""

import hashlib
import pickle
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from types import CodeType, ModuleType
from typing import Any

from numba.core.caching import FunctionCache
from numba.core.serialize import dumps
from numba.extending import is_jitted


def cache_on_disk(kernel: Any) -> None:
    """In place of `cache=True`, which watches only the kernel's own file."""
    with suppress(RuntimeError):  # no cache folder is writable
        cache: Any = FunctionCache(kernel.py_func)
        cache._cache_file = _SealedFile(cache._cache_file, kernel)
        kernel._cache = cache


class _SealedFile:
    """Each entry carries a digest of itself and of its source. One that does not match is compiled again."""

    def __init__(self, file: Any, kernel: Any) -> None:
        self._file, self._kernel = file, kernel

    def load(self, key: Any) -> Any:
        try:
            if (entry := self._file.load(key)) is None:
                return None
            seal, payload = entry
            if seal != self._seal(payload):
                return None
            own_key, compiled = pickle.loads(payload)
        except Exception:  # a damaged pickle can raise anything
            self.flush()
            return None
        return compiled if own_key == key else None  # two processes can give two entries one file name

    def save(self, key: Any, compiled: Any) -> None:
        payload = dumps((key, compiled))
        entry = self._seal(payload), payload
        with suppress(Exception):  # a full disk, or a damaged index that could not be replaced
            self._file.save(key, entry)

    def flush(self) -> None:
        with suppress(OSError):
            self._file.flush()

    def _seal(self, payload: bytes) -> bytes:
        return hashlib.sha256(self._source + payload).digest()

    @cached_property
    def _source(self) -> bytes:
        """Taken on first use, when the kernels that this one calls are all defined."""
        return repr([*_ingredients(self._kernel, (), set())]).encode()


def _ingredients(value: Any, names: tuple[str, ...], seen: set[Any]) -> Iterator[Any]:
    """All that compiling freezes: a kernel's code and options, and the kernels and constants that it names.

    `names` are those in the code that refers to `value`, and so the attributes that it may take from it.
    """
    if is_jitted(value):
        yield value.py_func.__name__
        if value not in seen:
            seen.add(value)
            yield from _kernel_ingredients(value, seen)
    elif isinstance(value, ModuleType):
        if (value, names) not in seen:
            seen.add((value, names))
            yield value.__name__
            # What another library's module holds depends on what has been imported so far.
            if value.__name__.partition(".")[0] not in ("numpy", "math"):
                yield from _named(vars(value), names, seen)
    elif isinstance(value, type):
        yield value.__name__, getattr(value, "_fields", ()), getattr(value, "_field_defaults", ())
    elif isinstance(value, set | frozenset):
        yield sorted(map(repr, value))
    elif callable(value):
        yield getattr(value, "__name__", None)
    else:
        yield dumps(value)


def _kernel_ingredients(kernel: Any, seen: set[Any]) -> Iterator[Any]:
    function = kernel.py_func
    codes = [function.__code__]
    for code in codes:
        codes += [inner for inner in code.co_consts if isinstance(inner, CodeType)]
        constants = [constant for constant in code.co_consts if not isinstance(constant, CodeType)]
        yield code.co_code, code.co_names, code.co_varnames, constants
    names = tuple(name for code in codes for name in code.co_names)
    yield function.__defaults__, function.__kwdefaults__
    yield from _named(kernel.targetoptions, tuple(sorted(kernel.targetoptions)), seen)
    yield from _named(function.__globals__, names, seen)
    for cell in function.__closure__ or ():
        yield from _ingredients(cell.cell_contents, names, seen)


def _named(scope: dict[str, Any], names: tuple[str, ...], seen: set[Any]) -> Iterator[Any]:
    for name in names:
        if name in scope:
            yield name
            yield from _ingredients(scope[name], names, seen)
