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


def pages_of(study: Any) -> tuple[str, str]:
    """A study's dashboard and its dossier."""
    from riskcard.report.dossier.document import study_pages

    return study_pages(study)


def tables_of(study: Any) -> dict[str, Any]:
    """The dossier's tables, as data frames."""
    from riskcard.report.dossier.document import tables

    return tables(study)
