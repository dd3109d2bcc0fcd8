"""What the views say where two features meet. Simulated data."""

from collections import Counter

import polars as pl

import riskcard
from riskcard.report.pages.dashboard import dashboard
from riskcard.report.summary import summarise_study
from riskcard.report.terminal import print_study
from riskcard.schema.spec_file import parse_spec

DEMO = riskcard.simulate()
ROLES = 'target = "terminated"\nid = "client"\nperiod = "quarter"\n'


def fit(more="", **options):
    return riskcard.fit(DEMO.table, spec=parse_spec(ROLES + more), folds=2, repeats=1, **options)


def current(study, band):
    return study.scores.filter(pl.col("quarter") == "Q1 2004", band=band)


def test_an_override_leaves_a_points_cards_reasons_as_the_model_gave_them(visit):
    plain = fit(method="points")
    risky, safe = (current(plain, band).row(0, named=True) for band in ("High", "Low"))
    overrides = "".join(
        f'[[overrides]]\nclient = "{row["client"]}"\nband = "{band}"\nreason = "We met them"\n'
        for row, band in ((risky, "Low"), (safe, "High"))
    )
    pages = dashboard(plain), dashboard(fit(overrides, method="points"))
    for row, title in ((risky, "Main reasons"), (safe, "What keeps the risk low")):
        panels = []
        for html in pages:
            tab = visit(html, f"client/{row['client']}")
            tab.reload()
            panels.append(tab.inner_text("#client-panels > :nth-child(2)"))
        assert "Overridden" in tab.inner_text("#client-band")
        assert panels[0] == panels[1] and panels[1].startswith(title)


def test_the_overview_of_a_points_card_counts_the_reasons_in_its_scores():
    study = fit(method="points")
    given = Counter(current(study, "High")["reason_1"])
    entries = [own for own in summarise_study(study).overview.reasons.entries if own.name != "Other reasons"]
    assert [own.value for own in entries] == [given[f"{own.name}."] for own in entries]
    assert entries[0].value == max(given.values())


def test_alrm_says_whose_statement_it_judged():
    first, second = DEMO.table["client"].unique().sort()[:2]
    said = f'factor = "debt_to_equity"\nriskier = "{first}"\nsafer = "{second}"\nexpert = "Sales"\n'
    knowledge = summarise_study(fit(f"[[knowledge]]\n{said}", method="alrm")).knowledge
    assert [text.endswith(" (Sales)") for text in knowledge.upheld + knowledge.disputed] == [True]


def test_the_terminal_words_a_factor_with_no_column_as_the_page_does(capsys):
    factor = '[factors.mood]\nlevels = ["Calm", "Cross"]\n'
    said = '[[knowledge]]\nfactor = "mood"\nclient = "Elm Foods"\nlevel = "Cross"\nperiod = "Q1 2004"\n'
    print_study(fit(f'noun = "patient"\n{factor}{said}'))
    shown = capsys.readouterr().out.partition("Expert knowledge")[2]
    assert "no patient judged beforehand" in shown and "\n  None\n" not in shown
