import io
import tomllib

import pytest

from riskcard import fit, simulate
from riskcard.cli.main import main
from riskcard.portfolio.training import read_portfolio
from riskcard.schema.spec_file import parse_spec
from riskcard.workflows.interview import Interview


@pytest.fixture
def ask(tmp_path, monkeypatch, capsys):
    def run(spec_text, typed):
        data, spec = tmp_path / "data.csv", tmp_path / "spec.toml"
        simulate().table.write_csv(data)
        spec.write_text(spec_text)
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        status = main(["ask", str(data), "--spec", str(spec)])
        return status, capsys.readouterr(), spec.read_text()

    return run


@pytest.mark.parametrize("statements", [0, 2])
def test_answers_are_appended_and_comments_kept(ask, statements):
    before = simulate(statements=statements).spec_text.replace("[directions]", "[directions]  # from finance")
    status, shown, after = ask(before, "2\nwhat\ns\n1\n")  # the input then ends, as Ctrl-D would end it
    assert status == 0
    assert after.startswith(before)
    first, second = tomllib.loads(after)["knowledge"][statements:]
    questions = shown.out.split("Question ")[1:]
    assert len(questions) == 4
    assert f"[2] {first['riskier']}" in questions[0] and f"[1] {first['safer']}" in questions[0]
    assert f"[1] {second['riskier']}" in questions[2]
    assert first["period"] == "Q1 2004"
    assert all(name in questions[0] for name in simulate().factors[first["factor"]].inputs)
    assert ask(after, "q\n")[::2] == (0, after)


def test_an_inline_list_of_statements_grows_too(ask):
    inline = 'knowledge = [{factor = "pricing", riskier = "Elm Energy", safer = "Oak"}]\n'
    text = simulate(statements=0).spec_text
    status, shown, _ = ask(inline + text, "1\n")
    assert status == 2 and "'Oak'" in shown.err
    assert len(tomllib.loads(ask(inline.replace("Oak", "Elm Foods") + text, "1\n")[2])["knowledge"]) == 2


def test_questions_need_factors(ask):
    status, shown, _ = ask('target = "terminated"\nid = "client"\n', "")
    assert status == 2 and "factors" in shown.err


def test_a_statement_about_a_constant_input_does_not_stop_the_questions(tmp_path, monkeypatch, capsys):
    demo, data, spec = simulate(), tmp_path / "data.csv", tmp_path / "spec.toml"
    demo.table.with_columns(auditors=1).write_csv(data)
    statement = '\n[[knowledge]]\nfactor = "auditors"\nriskier = "Elm Energy"\nsafer = "Elm Foods"\n'
    spec.write_text(demo.spec_text + statement)
    monkeypatch.setattr("sys.stdin", io.StringIO("q\n"))
    assert main(["ask", str(data), "--spec", str(spec)]) == 0
    assert "Question 1" in capsys.readouterr().out


def test_questions_come_from_the_studys_own_model():
    demo = simulate()
    spec = parse_spec(demo.spec_text + "\n[settings]\ninteractions = false\n")
    interview, study = Interview(read_portfolio(demo.table, spec)), fit(demo.table, spec=spec, repeats=1)
    assert interview.model.as_estimator().interactions_ == []
    assert interview.model.fitted_.card.intercept == study.model.card_.intercept
    statement = interview.statement(prompt := interview.next(), 1)
    assert (statement.safer, statement.riskier) == prompt.clients
    interview.learn(statement)
    assert interview.model.knowledge == [*spec.knowledge, statement]
