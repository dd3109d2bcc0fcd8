"""Which column plays which part, as the spec says."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from riskcard.errors import RiskcardError, listing, suggestion
from riskcard.messages import Remedy
from riskcard.schema.formulas import change_name
from riskcard.schema.spec import ROLES, Spec
from riskcard.schema.text import loose_key, match_name

_SHARED = (("weight", "value"), ("alias", "group"))  # roles that one column may have together


def named_columns(spec: Spec) -> list[str]:
    return [*role_columns(spec), *spec.ignore, *stated_inputs(spec)]


def role_columns(spec: Spec) -> list[str]:
    return [name for role in ROLES if (name := getattr(spec, role)) is not None]


def stated_inputs(spec: Spec) -> list[str]:
    """The columns that the spec treats as inputs, in one way or another."""
    return [*_factor_inputs(spec), *spec.types, *spec.codes, *spec.bins, *spec.directions, *spec.actionable]


def made_inputs(spec: Spec) -> dict[str, str | None]:
    """The inputs that the spec adds. One from `history` comes with the column whose change it is."""
    return dict.fromkeys(spec.derived) | {change_name(name): name for name in spec.history}


def _factor_inputs(spec: Spec) -> list[str]:
    return [name for factor in spec.factors.values() for name in factor.inputs]


def input_columns(spec: Spec, columns: Sequence[str]) -> list[str]:
    taken = {*role_columns(spec), *spec.ignore} - ({spec.value, spec.owner} & set(_factor_inputs(spec)))
    return [name for name in columns if name not in taken]


def find_column(name: str, columns: Sequence[str], use: str) -> str:
    if (found := match_name(name, columns)) is None:
        raise RiskcardError(
            f"Unknown column {name!r}, given {use}. {suggestion(name, columns)}", "unknown_column", [name]
        )
    return found


def with_real_names(spec: Spec, columns: Sequence[str]) -> Spec:
    """The spec with every column spelt as the table spells it."""

    def real(names: Iterable[str], use: str) -> tuple[str, ...]:
        return tuple(find_column(name, [*columns, *made], use) for name in names)

    if spec.target is None:
        raise RiskcardError(
            f"The columns are {listing(columns, 40)}.",
            "no_target",
            (),
            Remedy("Say which holds the outcome", "target"),
        )
    given = {role: name for role in ROLES if (name := getattr(spec, role)) is not None}
    update: dict[str, object] = {
        role: find_column(name, columns, f"as the {role}") for role, name in given.items()
    }
    history = (find_column(name, [*columns, *spec.derived], "under history") for name in spec.history)
    spec = spec.model_copy(update={"history": tuple(dict.fromkeys(history))})
    _check_new(made := [*spec.derived, *map(change_name, spec.history)], columns)
    update["factors"] = {
        name: replace(factor, inputs=real(factor.inputs, f"in the factor {name!r}"))
        for name, factor in spec.factors.items()
    }
    protected = (find_column(name, columns, "under protected") for name in spec.protected)
    update["protected"] = tuple(dict.fromkeys(protected))
    for key in ("ignore", "actionable", "accept_shift"):
        update[key] = tuple(dict.fromkeys(real(getattr(spec, key), f"under {key}")))
    for key in ("types", "codes", "bins", "directions"):
        entries = getattr(spec, key)
        update[key] = dict(zip(real(entries, f"under [{key}]"), entries.values(), strict=True))
    spec = spec.model_copy(update=update)
    _check_roles(spec)
    return _without_ignored(spec)


def with_parts(spec: Spec, parts: Mapping[str, Sequence[str]]) -> Spec:
    """The spec with each of these inputs replaced by its parts."""

    def each(names: Iterable[str]) -> tuple[str, ...]:
        return tuple(part for name in names for part in parts.get(name, [name]))

    update: dict[str, object] = {
        key: each(getattr(spec, key)) for key in ("actionable", "accept_shift", "history")
    }
    update["factors"] = {
        name: replace(factor, inputs=each(factor.inputs)) for name, factor in spec.factors.items()
    }
    for key in ("types", "codes", "bins", "directions"):
        update[key] = {part: value for name, value in getattr(spec, key).items() for part in each([name])}
    return spec.model_copy(update=update) if parts else spec


def _check_new(made: Sequence[str], columns: Sequence[str]) -> None:
    taken = {loose_key(name): name for name in columns}
    for name in made:
        if not (key := loose_key(name)):
            raise RiskcardError("Each formula under [derived] needs a name.", "formula")
        if key in taken:
            raise RiskcardError(
                f"The spec adds the input {name!r}, but there is already {taken[key]!r}. Rename one.",
                "formula",
                [name],
            )
        taken[key] = name


def _check_roles(spec: Spec) -> None:
    role_of: dict[str, str] = {}
    for role in ROLES:
        if (name := getattr(spec, role)) is None:
            continue
        if (other := role_of.setdefault(name, role)) != role and (other, role) not in _SHARED:
            raise RiskcardError(f"{name!r} cannot be both the {other} and the {role}.", "roles", [name])
        if name in spec.protected and role in ("target", "id", "alias"):
            raise RiskcardError(f"{name!r} is the {role}, so it cannot be protected.", "roles", [name])
        if name in spec.ignore and role == "target":
            raise RiskcardError(f"{name!r} is the target, so it cannot be ignored.", "roles", [name])
    for name in _factor_inputs(spec):
        if role_of.get(name, "value") not in ("value", "owner"):
            raise RiskcardError(
                f"{name!r} is the {role_of[name]}, so it cannot be an input of a factor.", "roles", [name]
            )
    sources = (spec.value, spec.owner) if made_inputs(spec) else ()  # a formula may read them
    others = [name for name in (*spec.codes, *spec.actionable) if name not in sources]
    for name in (*spec.directions, *spec.bins, *others):
        if name in role_of and name not in _factor_inputs(spec):
            raise RiskcardError(
                f"{name!r} is the {role_of[name]} and no input: take it out of the lists of inputs.",
                "roles",
                [name],
            )


def _without_ignored(spec: Spec) -> Spec:
    """Ignoring a column outranks all else that the spec says of it."""
    factors = {}
    for name, factor in spec.factors.items():
        kept = tuple(column for column in factor.inputs if column not in spec.ignore)
        if factor.inputs and not kept:
            raise RiskcardError(
                f"Every input of the factor {name!r} is ignored or protected. Remove the factor too.", "spec"
            )
        factors[name] = replace(factor, inputs=kept)
    # A formula may read an ignored column, so `with_derived` settles its codes, and whether to act on it.
    unread = made_inputs(spec).keys() & spec.ignore if made_inputs(spec) else spec.ignore
    update = {
        "factors": factors,
        "directions": {name: sign for name, sign in spec.directions.items() if name not in spec.ignore},
        "bins": {name: own for name, own in spec.bins.items() if name not in spec.ignore},
        "codes": {name: own for name, own in spec.codes.items() if name not in unread},
        "actionable": tuple(name for name in spec.actionable if name not in unread),
    }
    return spec.model_copy(update=update)
