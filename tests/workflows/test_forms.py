import io
import textwrap
import tomllib
from email.message import EmailMessage

import polars as pl
import pytest
from form_filling import demo, filled, portfolio_of
from table_files import run

from riskcard import RiskcardError
from riskcard.report.pages.form import form_page
from riskcard.workflows.answer_code import CANNOT_SAY
from riskcard.workflows.forms import make_form, take_answers

TABLE, SPEC = demo()
CHOICES = [0, 1, 1, 0, CANNOT_SAY, 1]


@pytest.fixture(scope="module")
def portfolio():
    return portfolio_of(TABLE, SPEC)


@pytest.fixture(scope="module")
def form(portfolio):
    return make_form(portfolio, "north TEAM", 8)


@pytest.fixture(scope="module")
def once(portfolio, form):
    return take_answers(portfolio, SPEC, filled(form, CHOICES)).spec_text


def knowledge(text):
    return tomllib.loads(text).get("knowledge", [])


def test_a_form_holds_only_the_owners_live_clients_that_it_asks_about(form):
    page = form_page(form)
    own = set(TABLE.filter(team="North team", quarter="Q1 2004")["client"])
    assert {name for name in TABLE["client"] if name in page} == form.clients <= own
    assert len(form.questions) == 8 and len({prompt.factor for prompt in form.questions.values()}) > 1
    assert not any(word in page for word in ("terminated", "annual_revenue", "South team", "2003"))


def test_somebody_who_owns_nothing_is_asked_about_anyone_but_a_misspelt_owner_is_refused(portfolio):
    form = make_form(portfolio, "The finance director", 8)
    assert "not_an_owner" in [note.code for note in form.notes]
    assert TABLE.filter(pl.col("client").is_in(form.clients))["team"].n_unique() > 1
    with pytest.raises(RiskcardError, match="Did you mean 'North team'"):
        make_form(portfolio, "Nort team")


def test_without_periods_a_form_still_asks_only_about_clients_with_no_outcome():
    table = TABLE.with_columns(client=pl.format("C{}", pl.int_range(len(TABLE)))).drop("quarter")
    form = make_form(portfolio_of(table, SPEC.replace('period = "quarter"\n', "")), questions=6)
    assert form.clients <= set(table.filter(pl.col("terminated").is_null())["client"])


def test_answers_become_the_experts_statements(form, once):
    assert once.startswith(SPEC)
    assert knowledge(once) == [
        {
            "expert": "north TEAM",
            "factor": prompt.factor,
            "riskier": prompt.clients[choice],
            "safer": prompt.clients[1 - choice],
            "period": "Q1 2004",
        }
        for prompt, choice in zip(form.questions.values(), CHOICES, strict=False)
        if choice != CANNOT_SAY
    ]


def test_twice_is_the_same_as_once(portfolio, form, once):
    again = take_answers(portfolio, once, filled(form, CHOICES))
    assert (again.spec_text, again.added, again.unchanged) == (once, 0, 5)


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_changed_answer_replaces_the_old_and_comments_stay(portfolio, form, once, ending):
    before = once.replace("[[knowledge]]", "# heard in March\n[[knowledge]]") + "\n# ours\n[costs]\n"
    before = (before + "missed = 3\nfalse_alarm = 1\n").replace("\n", ending)
    taken = take_answers(portfolio, before, filled(form, [1, CANNOT_SAY, 1, 0, 0, CANNOT_SAY]))
    assert (taken.added, taken.changed, taken.withdrawn, taken.unchanged) == (1, 1, 2, 2)
    old, new = knowledge(before), knowledge(taken.spec_text)
    assert new[0] == old[0] | {"riskier": old[0]["safer"], "safer": old[0]["riskier"]}
    assert new[1:3] == old[2:4] and len(new) == 4
    assert taken.spec_text.count("# heard in March") == 5 and "# ours" in taken.spec_text
    assert taken.spec_text.count("\n") == taken.spec_text.count(ending)
    assert tomllib.loads(taken.spec_text)["costs"] == {"missed": 3, "false_alarm": 1}


def test_another_experts_answer_stands_beside_the_first(portfolio, form, once):
    theirs = once.replace("north TEAM", "Dana")
    assert len(knowledge(take_answers(portfolio, theirs, filled(form, [1])).spec_text)) == 6


def test_an_expert_is_not_asked_the_same_again(form, once):
    again = make_form(portfolio_of(TABLE, once), "North team", 8)
    answered = {(own["factor"], frozenset([own["riskier"], own["safer"]])) for own in knowledge(once)}
    assert not answered & {(p.factor, frozenset(p.clients)) for p in again.questions.values()}


def saved_email(code, encoding):
    message = EmailMessage()
    message["Subject"] = "Re: questions"
    message.set_content(f"Voilà:\n{code}\n", cte=encoding)
    message.add_alternative(f"<p>{code.replace(' ', '<br>&nbsp;')}</p>", subtype="html", cte=encoding)
    return message.as_string()


@pytest.mark.parametrize(
    "mangled",
    [
        lambda code: textwrap.fill(code, 17),
        lambda code: textwrap.indent(textwrap.fill(code, 30), "> > ").replace("\n", "\r\n"),
        lambda code: f"Hi,\n“{code.lower()}”\n\n-- \nDana <dana@example.com>\nSent from my phone 0800 9 END",
        lambda code: f"{code}\n> Please send it all, from RISKCARD1 to 9END.",
        lambda code: code.replace(" ", "\xa0\u200b"),
        lambda code: "<div>&gt; " + code.replace(" ", "</div><div>&gt; ") + "</div>",
        lambda code: saved_email(code, "quoted-printable"),
        lambda code: saved_email(code, "base64"),
    ],
)
def test_the_code_survives_email(portfolio, form, once, mangled):
    assert take_answers(portfolio, SPEC, mangled(filled(form, CHOICES))).spec_text == once


def test_the_newest_code_in_a_thread_wins(portfolio, form):
    def riskier(*codes):
        return knowledge(take_answers(portfolio, SPEC, "\n> ".join(codes)).spec_text)[0]["riskier"]

    second = next(iter(form.questions.values())).clients[1]
    old, new = filled(form, [0], "7Z"), filled(form, [1], "A2")
    assert riskier(old, new) == riskier(new, old) == riskier(filled(form, [1]), filled(form, [0])) == second


def test_any_lost_or_changed_letter_is_refused(portfolio, form):
    code = filled(form, CHOICES).replace(" ", "")
    words = filled(form, CHOICES).split()
    broken = [code[:k] + code[k + 1 :] for k in range(len(code))] + [" ".join(words[:3] + words[4:])]
    broken += [code[:k] + "AB"[code[k] == "A"] + code[k + 1 :] for k in range(40, len(code))]
    for text in broken:
        with pytest.raises(RiskcardError) as caught:
            take_answers(portfolio, SPEC, text)
        assert caught.value.code in ("damaged_answers", "no_answers")


def test_answers_to_another_tables_form_are_refused_though_its_clients_have_the_same_names(form):
    other, _ = demo(seed=1)
    assert form.clients <= set(other["client"])
    with pytest.raises(RiskcardError, match="another table"):
        take_answers(portfolio_of(other, SPEC), SPEC, filled(form, CHOICES))


def test_the_table_may_be_sorted_corrected_and_gain_outcomes_meanwhile(form, once):
    later = TABLE.reverse().with_columns(pl.col("terminated").fill_null("no"), pl.col("cash_flow_growth") + 1)
    assert take_answers(portfolio_of(later, SPEC), SPEC, filled(form, CHOICES)).spec_text == once


def test_an_answer_about_a_client_that_is_gone_is_named_in_a_note(form):
    gone = next(iter(form.questions.values())).clients[0]
    taken = take_answers(
        portfolio_of(TABLE.filter(pl.col("client") != gone), SPEC), SPEC, filled(form, CHOICES)
    )
    assert 0 < taken.added < 5 and f"Left out {5 - taken.added} answer" in taken.notes[0]


def test_the_command_takes_a_form_there_and_back(tmp_path, form, once, monkeypatch):
    TABLE.write_csv(data := tmp_path / "data.csv")
    (spec := tmp_path / "spec.toml").write_text(SPEC)
    ask, page, reply = ["ask", data, "--spec", spec], tmp_path / "form.html", tmp_path / "reply.txt"
    assert "8 questions" in run(*ask, "--expert", "north TEAM", "--questions", "8", "--form", page).out
    assert page.read_text() == form_page(form)
    assert "form itself" in run(*ask, "--answers", page).err
    reply.write_text(filled(form, CHOICES), encoding="utf-16")
    assert "not 'South team'" in run(*ask, "--answers", reply, "--expert", "South team").err
    assert spec.read_text() == SPEC
    assert "5 added" in run(*ask, "--answers", reply).out
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(filled(form, CHOICES).encode())))
    assert "5 in the spec already" in run(*ask, "--answers", "-").out
    assert spec.read_text() == once
