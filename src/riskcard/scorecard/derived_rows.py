"""A study's derived and history inputs, for a frame that is scored as it is."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from riskcard.errors import RiskcardError
from riskcard.schema.derivation import Derivation, Operands, with_numbers
from riskcard.schema.frame import Frame, recoded
from riskcard.schema.history import Timeline
from riskcard.schema.knowledge import Clients
from riskcard.schema.periods import DateOrder, find_date_order, period_order, unambiguous, within_year
from riskcard.schema.spec import Spec
from riskcard.schema.text import as_text, match_name
from riskcard.schema.units import DATE, with_unit


def table_operands(derivation: Derivation, frame: Frame, clients: Clients | None) -> Operands:
    return derivation.worked_out(
        _sources(derivation, frame), None if clients is None else Timeline.of(clients)
    )


def row_operands(derivation: Derivation, frame: Frame) -> Operands:
    """Of a frame that holds the earlier values itself. A what-if may have set one to a level."""
    columns = derivation.columns
    earlier = [replace(columns[name], name=before) for name, before in derivation.earlier.items()]
    given = {
        column.name: frame.values[:, j]
        if frame.levels[j := frame.names.index(column.name)] is None
        else _sources(Derivation((column,)), frame)[column.name]
        for column in earlier
    }
    return derivation.worked_out(_sources(derivation, frame) | given)


def _sources(derivation: Derivation, frame: Frame) -> dict[str, Any]:
    """Dates may be text."""
    days = {}
    for column in derivation.sources:
        found = match_name(column.name, frame.names) if column.unit == DATE else None
        if found is not None and (levels := frame.levels[j := frame.names.index(found)]):
            days[found] = recoded(frame.values[:, j], period_order(levels).tolist())
    return derivation.read(with_numbers(frame, days, days))


def frame_clients(frame: Frame, spec: Spec, usual: DateOrder | None, ids: Any, periods: Any) -> Clients:
    """Those that are not given come from the columns that had those roles in training."""
    if periods is None:
        labels = _labels(frame, spec.period)
        if spec.subperiod is not None:
            pairs = zip(labels, _labels(frame, spec.subperiod), strict=True)
            labels = np.array([within_year(y, p, spec.subperiod) if y and p else y for y, p in pairs], object)
        order = find_date_order(set(labels) - {None}, None, usual)
        spelt = {label: unambiguous(label, order) for label in set(labels)}
        periods = np.array([spelt[label] for label in labels], dtype=object)
    return Clients(_labels(frame, spec.id) if ids is None else ids, periods)


def _labels(frame: Frame, name: str | None) -> NDArray[Any]:
    if (found := match_name(str(name), frame.names)) is None:
        raise RiskcardError(
            f"The model looks back on each client's earlier rows, so X needs the column {name!r}.",
            "missing_column",
            [str(name)],
        )
    levels, dated = frame.levels[j := frame.names.index(found)], frame.units.get(found, ("",))[0] == DATE

    def label(value: float) -> str:
        return levels[int(value)] if levels else with_unit(value, DATE) if dated else as_text(value)

    distinct, which = np.unique(frame.values[:, j], return_inverse=True)
    return np.array([None if np.isnan(x) else label(x) for x in distinct.tolist()], dtype=object)[which]
