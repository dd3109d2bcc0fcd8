import pytest

from riskcard.errors import RiskcardError
from riskcard.schema.factors import Factor
from riskcard.schema.knowledge import KnownLevel, KnownValue, Riskier
from riskcard.schema.spec import Spec
from riskcard.schema.spec_file import parse_spec

TEXT = """\
target = "left"
event = 1
ignore = "notes"

[factors.health]
label = "Health"
inputs = ["growth", 2004]
levels = ["Strong", "Weak"]

[directions]
growth = "-"

[types]
size = ["S", "M", "L"]
zip = "category"

[bands]
cuts = [0.2, 0.5]

[costs]
missed = 5
false_alarm = 1

[file]
separator = "tab"

[[knowledge]]
factor = "health"
riskier = "Acme"
safer = 7
period = 2004-03-31

[[knowledge]]
factor = "health"
client = "007"
level = "Weak"

[[knowledge]]
factor = "health"
client = "Bolt"
value = -1
"""


def test_every_part_is_read_and_survives_json():
    spec = parse_spec(TEXT)
    assert spec.factors == {"health": Factor(("growth", "2004"), "Health", ("Strong", "Weak"))}
    assert spec.knowledge == (
        Riskier("health", "Acme", 7, "2004-03-31"),
        KnownLevel("health", "007", "Weak"),
        KnownValue("health", "Bolt", -1.0),
    )
    assert (spec.ignore, spec.file.separator, spec.types["size"]) == (("notes",), "\t", ("S", "M", "L"))
    again = Spec.model_validate_json(spec.model_dump_json())
    assert again == spec and type(again.event) is int


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\r"),
        f"```toml\n{TEXT}```\n",
        TEXT.replace(" = ", "\xa0= "),
        TEXT.replace("target", "Target").replace("[bands]", "[Bands]").replace("false_alarm", "false-alarm"),
        TEXT.replace('"-"', '"−"').replace('"category"', '"Category"'),
    ],
    ids=range(6),
)
def test_as_people_save_and_type_it(text):
    assert parse_spec(text) == parse_spec(TEXT)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("target", "targte", "Did you mean 'target'"),
        ("inputs", "input", r"\[factors.health\]. Did you mean 'inputs'"),
        ("safer", "saver", "number 1. Did you mean 'safer'"),
        ("safer = 7", "", "number 1 lacks 'safer'"),
        ("value = -1", "", "number 3 needs either"),
        ("value = -1", "value = 'high'", "must be a number"),
        ("value = -1", "value = 1\nid = 'x'", "Move 'id' to the top"),
        ('growth = "-"', 'period = "quarter"', "Move 'period' to the top"),
        ("event = 1", "sheet = 'a'", r"under \[file\]"),
        ('"left"', "left", "line 1.*needs quotes"),
        ('"left"', "“left”", "straight quotes"),
        ('"-"', '"down"', "direction of 'growth'"),
        ('"category"', '"text"', "type of 'zip'"),
        ('"S", "M"', '"S", "s"', "all different"),
        ("[0.2, 0.5]", "[0.5, 0.2]", "cuts that rise"),
        ("[0.2, 0.5]", "[20, 50]", "between 0 and 1"),
        ("[0.2, 0.5]", "[0.2]", "one cut fewer"),
        ("missed = 5", "missed = 0", "'costs.missed' must be greater than 0"),
        ("missed = 5", "", "'costs.missed' is missing"),
        ("event = 1", "base_rate = 5", "'base_rate' must be less than 1"),
        ('separator = "tab"', 'encoding = "klingon"', "must name an encoding"),
    ],
)
def test_a_mistake_is_named(old, new, message):
    with pytest.raises(RiskcardError, match=message):
        parse_spec(TEXT.replace(old, new))
