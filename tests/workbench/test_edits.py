"""Changes to a spec's text: each says what was meant, and keeps the rest."""

import json
import re
import tomllib

import pytest

from riskcard import RiskcardError
from riskcard.schema.spec import Spec
from riskcard.schema.spec_file import parse_spec
from riskcard.workbench import settings
from riskcard.workbench.changes import CHANGES, Editor
from riskcard.workbench.settings import setting_at
from riskcard.workbench.spec_text import SpecText

TEXT = """\
# Our accounts
Target = "left"  # from billing
event = "gone"   # not "paused #1"
ignore = "notes"

[factors]
price = ["discount", "list price"]  # sales own these

# What finance tells us
[factors.money]
label = "Cash"
inputs = [
    "growth",  # yearly
    "margin",  # net
]

[Directions]
Growth = "-"  # surely

# From the March meeting
[[knowledge]]
factor = "Cash"
riskier = "A"
safer = "B"

# Costs were agreed
[costs]
missed = 5
false_alarm = 1
"""


def changed(action, text=TEXT, columns=(), **fields):
    spec = SpecText(text, columns)
    assert CHANGES[action](Editor(spec, None), **fields)
    for comment in re.findall(r"# .*", text):
        assert spec.text.count(comment) == 1
    return spec.text


def setting(*place, to):
    return {"values": {json.dumps(place): to}}


@pytest.mark.parametrize(
    ("action", "fields", "expected"),
    [
        ("set", setting("capacity", to=" 12 "), {"capacity": 12}),
        ("set", setting("directions", "growth", to="+"), {"directions": {"Growth": "+"}}),
        ("set", setting("directions", "growth", to=""), {"directions": {}}),
        ("set", setting("bands", "cuts", to="20 %, 55"), {"bands": {"cuts": [0.2, 0.55]}}),
        ("set", setting("file", "separator", to=" "), {"file": {"separator": " "}}),
        ("set", setting("target", to="paid"), {"target": "paid", "event": None}),
        ("set", setting("target", to="notes"), {"target": "notes", "event": None, "ignore": []}),
        ("entry", {"table": "codes", "key": "a.b", "value": "−9 -8,9.9"}, {"codes": {"a.b": [-9, -8, 9.9]}}),
        ("entry", {"table": "codes", "key": 'x"]\n', "value": ""}, {"codes": {'x"]': []}}),
        ("entry", {"table": "settings", "key": "x", "value": "false"}, {"settings": {"x": False}}),
        ("remove", {"place": ["costs"]}, {"costs": None}),
        ("remove", {"place": ["knowledge"], "position": 0}, {"knowledge": []}),
        ("add", {"place": ["actionable"], "value": "discount"}, {"actionable": ["discount"]}),
        ("remedy", {"setting": "ignore", "value": ["x", "Notes"]}, {"ignore": ["x", "Notes"]}),
        ("remedy", {"setting": "skip_challenge", "value": "copies"},
         {"validation": {"skip_challenge": ["copies"]}}),
        ("remedy", {"setting": "types", "value": {"zip": "category"}}, {"types": {"zip": "category"}}),
        ("remedy", {"setting": "base_rate", "value": "5%", "typed": True}, {"base_rate": 0.05}),
        ("type", {"column": "size", "value": 'S, "M, or so",L', "ordered": True},
         {"types": {"size": ["S", "M, or so", "L"]}}),
    ],
)  # fmt: skip
def test_a_change_alters_only_what_it_says_and_keeps_every_comment(action, fields, expected):
    assert parse_spec(changed(action, **fields)) == Spec.model_validate(vars(parse_spec(TEXT)) | expected)


def factors(text):
    return {name: factor.inputs for name, factor in parse_spec(text).factors.items()}


def test_inputs_move_between_factors_however_those_are_written():
    text = changed("move", column="growth", value="price")
    assert factors(text) == {"price": ("discount", "list price", "growth"), "money": ("margin",)}
    text = changed("new_factor", text, name="Deal size", inputs=["discount", "list_price", "growth"])
    assert factors(text) == {"money": ("margin",), "Deal size": ("discount", "list_price", "growth")}


def test_a_column_with_a_role_is_no_longer_spoken_of_as_an_input():
    spec = parse_spec(changed("role", column="growth", value="weight"))
    assert (spec.weight, spec.directions, spec.factors["money"].inputs) == ("growth", {}, ("margin",))


def test_statements_follow_a_renamed_factor_and_go_only_when_asked():
    renamed = parse_spec(changed("rename_factor", factor="money", value="Finances"))
    assert (renamed.factors["money"].label, renamed.knowledge[0].factor) == ("Finances", "money")
    assert parse_spec(changed("rename_factor", factor="price", value="Cost")).factors["price"].label == "Cost"
    with pytest.raises(RiskcardError, match="1 statement"):
        changed("move", changed("move", column="growth", value=""), column="margin", value="price")
    assert parse_spec(changed("remove_factor", factor="money")).knowledge == ()


def test_a_derived_input_takes_with_it_what_was_said_of_it():
    text = changed("remove", f'{TEXT}[derived]\ngrowth = "a / b"\n', place=["derived", "growth"])
    assert (factors(text)["money"], parse_spec(text).directions) == (("margin",), {})


def test_a_pasted_spec_can_be_changed():
    text = changed("set", '```toml\ntarget\xa0= "left" # ours\n```\n', **setting("capacity", to="3"))
    assert tomllib.loads(text) == {"target": "left", "capacity": 3}


def test_columns_with_like_names_are_kept_apart():
    text = changed(
        "set", '[directions]\nQ11 = "+"\n', ["Q11", "Q1.1"], **setting("directions", "Q1.1", to="-")
    )
    assert tomllib.loads(text) == {"directions": {"Q11": "+", "Q1.1": "-"}}


@pytest.mark.parametrize("typed", ["1,500", "ten", "nan", "1e999"])
def test_an_unclear_number_is_refused(typed):
    with pytest.raises(RiskcardError, match="no number"):
        setting_at("costs", "missed").read(typed)


@pytest.mark.parametrize(
    ("place", "value"),
    [
        (("bands", "cuts"), [0.005, 0.29]),
        (("bands", "names"), ['a "b"', "c, d"]),
        (("codes", "x"), [-9, 0.5]),
    ],
)
def test_what_a_field_shows_reads_back_the_same(place, value):
    assert setting_at(*place).read(setting_at(*place).show(value)) == value


def test_a_setting_that_the_spec_gains_is_offered_with_no_more_code(monkeypatch):
    class Wider(Spec):
        caps: dict[str, float] = {}  # noqa: RUF012

    monkeypatch.setattr(settings, "Spec", Wider)
    monkeypatch.setattr(settings, "all_settings", settings.all_settings.__wrapped__)
    assert setting_at("caps").names_columns
    assert tomllib.loads(changed("entry", "", table="caps", key="age", value="1,5")) == {"caps": {"age": 1.5}}
    assert tomllib.loads(changed("remedy", "", setting="caps", value={"age": 9})) == {"caps": {"age": 9}}
