"""A client's earlier value in SQL, as schema/history.py finds it, by window functions and with no join."""

from collections.abc import Sequence

import sqlglot
from sqlglot import exp

from riskcard.export.sql_numbers import LARGEST, UNREAD
from riskcard.export.sql_stages import Stages, stage_name
from riskcard.export.sql_terms import Sql, call, case, is_null, number

_IN_TURN = "PARTITION BY who ORDER BY turn"


class Windows:
    def __init__(self, stages: Stages, client: Sql, time: Sql, dialect: str) -> None:
        """`client` and `time` are NULL for a blank. Such a row neither has an earlier one nor is one."""
        self._stages, self._dialect, self._client, self._time = stages, dialect, client, time
        placed = call("ABS", time.copy()) < number(LARGEST)
        self._given = {"who": stages.named(case([(placed, client.copy())]))}
        self._given["turn"] = self._named("DENSE_RANK() OVER (PARTITION BY who ORDER BY t)", t=time)

    def _named(self, template: str, **values: Sql) -> Sql:
        """Parsed in the dialect, so that it keeps that engine's own order of NULLs."""
        values |= self._given
        parsed = sqlglot.parse_one(template, self._dialect)
        return self._stages.named(
            parsed.transform(lambda node: values[node.name].copy() if isinstance(node, exp.Column) else node)
        )

    def earlier(self, x: Sql) -> Sql:
        # A period with a value and the blank ones after it have the same count, and so share that value.
        count = self._named(f"COUNT(x) OVER ({_IN_TURN})", x=x)
        low, high = (
            self._named(f"{end}(x) OVER (PARTITION BY who, n)", x=x, n=count) for end in ("MIN", "MAX")
        )
        latest = low / number(2) + high / number(2)
        before = f"MAX(x) OVER ({_IN_TURN} RANGE BETWEEN 1 PRECEDING AND 1 PRECEDING)"
        return self._named(f"CASE WHEN who IS NOT NULL THEN {before} END", x=latest)

    def flags(self, period: str, unread: Sequence[Sql]) -> dict[str, Sql]:
        """For rows whose history cannot be known. `unread` say where a cell that it needs was not read."""
        undated = self._named(
            "MAX(CASE WHEN x AND client IS NOT NULL THEN 1 ELSE 0 END) OVER (PARTITION BY client)",
            x=self._time.eq(number(UNREAD)),
            client=self._client,
        )
        found = {f"unreadable cell in the client's {period}": undated.eq(1)}
        if unread:
            before = f"{_IN_TURN} RANGE BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING"
            template = f"MAX(CASE WHEN (x) AND who IS NOT NULL THEN 1 ELSE 0 END) OVER ({before})"
            found["unreadable cell in an earlier row"] = self._named(template, x=exp.or_(*unread)).eq(1)
        # A subquery, since a window over the whole table would bring every row to one worker.
        later = self._named("CASE WHEN who IS NOT NULL AND turn > 1 THEN 1 END")
        rows = exp.select(exp.Max(this=later)).from_(stage_name(self._stages.position(later.name)))
        return found | {"no client has an earlier row in the table": is_null(rows.subquery())}
