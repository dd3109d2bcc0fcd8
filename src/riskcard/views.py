"""How a result shows itself. These are the only imports that climb the layers, and they wait until called."""

from typing import Any


class Displayed:
    """Shows as HTML when it ends a notebook's cell."""

    def _repr_html_(self) -> str:
        from riskcard.report.notebook import to_html

        return to_html(self)


def page_of(result: Any) -> str:
    """The dashboard of a study, a review or a comparison."""
    from riskcard.report.pages.dashboard import dashboard

    return dashboard(result)
