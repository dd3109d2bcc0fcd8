"""A dossier read back as a person would read it: from the page's text alone."""

import re
from html import unescape

import numpy as np


def text_of(html):
    return unescape(re.sub(r"\s+", " ", re.sub(r"<style>.*?</style>|<[^>]+>", " ", html, flags=re.S))).strip()


def sheets(html, key):
    return re.findall(rf'data-table="{key}">(.*?)(?=<div class="sheet|<aside|<h3)', html, re.S)


def lines(sheet):
    rows = re.findall(r"<tr>(.*?)</tr>", sheet, re.S)
    return [[*map(text_of, re.findall(r"<t[dh][^>]*>(.*?)</t[dh]>", row, re.S))] for row in rows]


def number(text):
    value = float(re.sub(r"[^\d.-]", "", text.replace("−", "-")))
    return value / 100 if "%" in text else value


def shares(labels, value):
    """How much of each line of a table a value takes, by the page's instructions."""
    taken = np.zeros(len(labels))
    special = [k for k, label in enumerate(labels) if label.startswith(("code ", "(blank)"))]
    if value is None:
        taken[-1] = 1
    elif isinstance(value, str):
        taken += [label == value for label in labels]
    elif (code := f"code {value:g}") in labels:
        taken[labels.index(code)] = 1
    elif labels[0].startswith("at "):
        taken[:2] = 1, (value - number(labels[0])) / number(labels[1])
    else:
        knots = [*map(number, labels[: special[0]])]
        taken[: len(knots)] = [np.interp(value, knots, one) for one in np.eye(len(knots))]
    return taken


def entries(sheet, rows):
    """Each small table's entry for each row."""
    for name, body in re.findall(r"<caption>(.*?)</caption>(.*?)</table>", sheet, re.S):
        (labels, values), name = zip(*lines(body), strict=True), text_of(name).removesuffix(", again")
        values = np.array([*map(number, values)])
        yield np.array(
            [values[0] if name == "(intercept)" else shares(labels, r[name]) @ values for r in rows]
        )


def interaction(sheet, rows):
    if not (names := re.search(r"Interaction of (.*?) \(down\) and (.*?) \(across\)", text_of(sheet))):
        return np.prod([*entries(sheet, rows)], axis=0)
    parts = [lines(part) for part in re.findall(r"<table>.*?</table>", sheet, re.S)]
    across, down = [label for part in parts for label in part[0][1:]], [line[0] for line in parts[0][1:]]
    grid = np.hstack([[[*map(number, line[1:])] for line in part[1:]] for part in parts])
    return np.array([shares(down, row[names[1]]) @ grid @ shares(across, row[names[2]]) for row in rows])


def log_odds(html, rows):
    """Of each printed model, for rows given as dicts."""
    joint = sum(interaction(sheet, rows) for sheet in sheets(html, r"interaction_\d+"))
    return [sum(entries(sheet, rows)) + joint for sheet in sheets(html, "model")]
