"""Filling in a form without a browser, and the simulated demo as files."""

import riskcard
from riskcard.portfolio.training import read_portfolio
from riskcard.schema.spec_file import parse_spec
from riskcard.workflows.answer_code import UNANSWERED, opening, word


def demo(seed=0):
    simulated = riskcard.simulate(seed, plain=True, statements=0)
    return simulated.table, simulated.spec_text


def portfolio_of(table, text):
    return read_portfolio(table, parse_spec(text))


def filled(form, choices, time=""):
    """The code as the page shows it. Questions past the choices are left unanswered."""
    picked = [*choices, *[UNANSWERED] * len(form.questions)]
    words = [word(form.expert, code, choice) for code, choice in zip(form.questions, picked, strict=False)]
    return " ".join([opening(form.expert, len(words)), *words, f"0{time}9END"])
