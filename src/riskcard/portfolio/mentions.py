"""The clients that a spec's statements and overrides name, matched to the table's."""

from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from riskcard.errors import RiskcardError, listing
from riskcard.messages import Note, Remedy
from riskcard.schema.knowledge import Clients, Name, Riskier, Statement
from riskcard.schema.spec import Spec
from riskcard.schema.text import as_text, text_key
from riskcard.tables.notes import Notes


def with_known_clients(spec: Spec, clients: Clients, carried: Mapping[str, pl.Series], notes: Notes) -> Spec:
    """With the id for each alias. A name that the table lacks may be misspelt, or its client gone."""
    if spec.alias is not None and _absent(spec, clients):
        spec = _by_id(spec, clients, carried[spec.alias])
    if not (absent := _absent(spec, clients)):
        return spec
    knowledge = tuple(item for item in spec.knowledge if not any(c in absent for c, _ in item.subjects))
    if not spec.skip_absent:
        aliases = () if spec.alias is None else carried[spec.alias].drop_nulls()
        subject = "A statement" if len(knowledge) < len(spec.knowledge) else "An override"
        text = clients.lack(absent[0], subject, aliases)
        text += f" The table also lacks {listing(map(as_text, absent[1:]))}." * (len(absent) > 1)
        remedy = Remedy("If they have gone, set aside what names them", "skip_absent", True)
        raise RiskcardError(text, "unknown_client", (), remedy)
    notes.add(
        Note(f"Set aside what names {listing(map(as_text, absent))}, whom the table lacks.", "absent_clients")
    )
    overrides = tuple(own for own in spec.overrides if own.client not in absent)
    return spec.model_copy(update={"knowledge": knowledge, "overrides": overrides})


def _absent(spec: Spec, clients: Clients) -> list[Name]:
    spoken_of = [client for item in spec.knowledge for client, _ in item.subjects]
    named = dict.fromkeys([*spoken_of, *(own.client for own in spec.overrides)])
    return [name for name in named if name not in clients]


def _by_id(spec: Spec, clients: Clients, aliases: pl.Series) -> Spec:
    owners: dict[str, dict[str, Name]] = {}
    for alias, client in dict.fromkeys(zip(aliases, clients.ids.tolist(), strict=True)):
        if alias is not None and client is not None:
            owners.setdefault(text_key(alias), {})[text_key(client)] = client

    def meant(name: Name) -> Name:
        if name in clients or not (found := [*owners.get(text_key(name), {}).values()]):
            return name
        if len(found) > 1:
            text = f"{as_text(name)!r} is the {aliases.name!r} of {listing(sorted(found))}. Name just one."
            remedy = Remedy("If they are one client, say so", "id", aliases.name)
            raise RiskcardError(text, "shared_name", [aliases.name], remedy)
        return found[0]

    def restated(item: Statement) -> Statement:
        if isinstance(item, Riskier):
            return replace(item, riskier=meant(item.riskier), safer=meant(item.safer))
        return replace(item, client=meant(item.client))

    overrides = tuple(own.model_copy(update={"client": meant(own.client)}) for own in spec.overrides)
    return spec.model_copy(update={"knowledge": tuple(map(restated, spec.knowledge)), "overrides": overrides})
