"""A spec from its file, overridden by a command's options or a function's keywords."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

from riskcard.errors import RiskcardError, unknown
from riskcard.schema.spec import FileOptions, PointsOptions, Spec, ValidationOptions
from riskcard.schema.spec_file import build_spec, parse_spec
from riskcard.tables import limits
from riskcard.tables.source import local_file, source_name, text_encoding

SpecSource = str | PathLike[str] | Mapping[str, Any] | Spec | None

_SECTIONS = {
    "file": FileOptions.model_fields,
    "validation": ValidationOptions.model_fields,
    "points": PointsOptions.model_fields,
}


def read_spec(path: Any) -> Spec:
    with local_file(path) as file:
        try:
            if file.stat().st_size > limits.LARGEST_SPEC:
                raise RiskcardError(
                    f"The spec is larger than the limit of {limits.LARGEST_SPEC:,} bytes.", "limit"
                )
            return parse_spec(file.read_text(encoding=text_encoding(file)))
        except UnicodeError as error:
            raise RiskcardError(f"{source_name(path)}: {error}", "encoding") from None
        except RiskcardError as error:
            raise error.within(source_name(path)) from None


def spec_with(source: SpecSource, options: Mapping[str, Any]) -> Spec:
    """An option that is None is not given. `ignore` and `protected` add to the spec's lists."""
    spec = _as_spec(source)
    changes = _given(options, [*Spec.model_fields, *(key for keys in _SECTIONS.values() for key in keys)])
    for section, keys in _SECTIONS.items():
        if own := {key: changes.pop(key) for key in keys if key in changes}:
            changes[section] = getattr(spec, section).model_dump() | dict(changes.get(section, {})) | own
    changed = build_spec(changes)
    update = {name: getattr(changed, name) for name in changes}
    update |= {name: getattr(spec, name) + getattr(changed, name) for name in ("ignore", "protected")}
    if update.get("method", spec.method) != spec.method:
        update.setdefault("settings", {})  # they are arguments of the spec's own method
    return spec.model_copy(update=update)


def _as_spec(source: SpecSource) -> Spec:
    if isinstance(source, str | PathLike):
        return read_spec(source)
    if not isinstance(source, Spec | Mapping | None):
        raise RiskcardError(f"spec must be a path or a dict, not a {type(source).__name__}.")
    return source if isinstance(source, Spec) else build_spec(source or {})


def file_options(options: Mapping[str, Any]) -> FileOptions:
    return build_spec({"file": _given(options, [*_SECTIONS["file"]])}).file


def _given(options: Mapping[str, Any], valid: list[str]) -> dict[str, Any]:
    if stray := [name for name in options if name not in valid]:
        hint = " A method's own arguments go in settings=." * ("settings" in valid)
        raise RiskcardError(f"{unknown('keyword', stray[0], valid)}{hint}")
    return {name: value for name, value in options.items() if value is not None}
