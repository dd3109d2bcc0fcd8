"""Headers of several lines, R's row names, and text that has no header or is no table."""

import pytest
from table_files import typed, write

from riskcard.errors import RiskcardError
from riskcard.tables.notes import Notes
from riskcard.tables.read import read_table

HEADER = "id,age,debt,region,left\n"
ROWS = [
    f"R_{k}x,{20 + k},0.{k + 11},{['east', 'west'][k % 2]},{['no', 'yes'][k % 3 == 0]}\n" for k in range(24)
]
BODY = "".join(ROWS)


def refusal(path, expected=()):
    with pytest.raises(RiskcardError) as caught:
        read_table(path, expected=expected)
    return caught.value


@pytest.mark.parametrize(
    "lines",
    [
        [
            "Response ID,How old are you?,Share of pay?,Where?,Did you cancel?",
            ",".join(['"{""Id"":""Q1""}"'] * 5),
        ],
        ["Response ID,How old are you?,Share of pay?,Where?,"],
        ["Kennung,Alter in Jahren,Schulden 2023,Gebiet,Gekündigt"],
        ["string,int64,float64,string,bool", ",years,kg/m2,,"],
        ["--,-----,-----,------,-----"],
        ["id,age,Debt to income,region,left"],
    ],
)
@pytest.mark.parametrize("expected", [(), ["left"]])
def test_further_lines_of_the_header(tmp_path, lines, expected):
    head, notes = HEADER + "".join(f"{line}\n" for line in lines), Notes()
    table = read_table(write(tmp_path, head + BODY), expected=expected, notes=notes)
    assert table.cells.write_csv() == HEADER + BODY and table.lines[0] == 2 + len(lines)
    assert [note.code for note in notes] == ["skipped_rows"]
    assert read_table(write(tmp_path, (head + BODY) * 3)).cells.write_csv() == HEADER + BODY * 3


def test_questions_above_answers_that_are_all_text(tmp_path):
    body = "agree,often,no\nagree,never,yes\ndisagree,often,no\n" * 5
    assert len(read_table(write(tmp_path, "Q1,Q2,Q3\nHappy?,How often?,Left?\n" + body)).lines) == 15


@pytest.mark.parametrize(
    "first",
    [
        "Acme,refused,pending,east,",
        "Acme,refused,0.5,north,",
        "Acme,pending,pending,,",
        "Acme,41 years,EUR 5,north,",
        "Acme,,,north,maybe",
        "Acme,n/a,#DIV/0!,,",
    ],
)
def test_an_odd_first_client_is_kept(tmp_path, first):
    assert read_table(write(tmp_path, f"{HEADER}{first}\n{BODY}")).column("id")[0] == "Acme"


def test_sorted_answers_are_no_header(tmp_path):
    body = "agree,often,no\n" * 2 + "disagree,never,yes\n" * 20 + "neither,seldom,maybe\n" * 20
    assert len(read_table(write(tmp_path, "Q1,Q2,Q3\n" + body)).lines) == 42


def test_years_with_a_gap_are_names(tmp_path):
    assert len(read_table(write(tmp_path, "1990,1991,1992,1994\n0,4,2,1\n3,3,0,9\n1,0,0,2\n")).lines) == 3


@pytest.mark.parametrize(
    "content",
    [
        BODY,
        "Exported by our ledger\n\n" + BODY.replace(",", ";").replace(".", ","),
        "0,0,1\n1,0,0\n0,1,1\n1,1,0\n",
        "red,round,yes\nred,long,no\ngreen,round,no\ngreen,long,yes\nred,round,no\nred,long,yes\ngreen,round,yes\n",
        "2024-01-05,Acme,?,12\n2024-02-11,Bolt,3,40\n2024-02-12,Crux,5,7\n",
    ],
)
def test_a_missing_header_is_named(tmp_path, content):
    error = refusal(write(tmp_path, content), ["left"])
    assert error.code == "no_header" and "has no header" in str(error)


@pytest.mark.parametrize(
    "header",
    ["0,1,2,3", "client,2003,2004,2005", "client,30,60,90", "client,2024-01,2024-02,2024-03", "a,7,1,x"],
)
def test_numbers_may_be_names(tmp_path, header):
    table = read_table(write(tmp_path, f"{header}\nAcme,5,2004,1\nBolt,60,3,0\nCrux,7,9,1\n"))
    assert table.cells.columns == header.split(",") and len(table.lines) == 3


@pytest.mark.parametrize(
    "content",
    ['"debt","region"\n"7",0.5,"east"\n"9",2,"west"\n', "debt\tregion\n7\t0.5\teast\n9\t2\twest\n"],
)
def test_row_names_as_r_writes_them(tmp_path, content):
    values, notes = typed(path := write(tmp_path, content))
    assert values == {"(column 1)": [7, 9], "debt": [0.5, 2], "region": ["east", "west"]}
    assert read_table(path).index == ("(column 1)",) and "row names" in notes


@pytest.mark.parametrize("content", ["client,debt\nAcme,0,5\nBolt,1,25\n", "a;b\nx;1;2\nx;3;4\n"])
def test_a_further_cell_is_not_always_a_row_name(tmp_path, content):
    assert refusal(write(tmp_path, content)).code == "long_row"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("<html><body><table><tr><td>a,b</td></tr></table></body></html>", "web page"),
        ("\r\n<TABLE border=1>\r\n<TR><TH>é</TH></TR>".encode("utf-16"), "web page"),
        ("<style>td {color: red}</style><table><tr><td>1", "web page"),
        ("MIME-Version: 1.0\nContent-Type: multipart/related\n\n<html>", "web page"),
        ('\ufeff<?xml version="1.0"?>\n<Workbook><Table><Row/></Table></Workbook>', "is XML"),
        ((HEADER + BODY).replace(",", " "), "separated by spaces"),
        ((HEADER + BODY).replace(",", " ").replace(".", ","), "separated by spaces"),
        (BODY.replace(",", "    "), "separated by spaces"),
        ('"name" "left"\n"Acme, Inc" "yes"\n"Bolt" "no"\n', "separated by spaces"),
    ],
    ids=range(9),
)
def test_text_that_is_no_delimited_table(tmp_path, content, cause):
    error = refusal(write(tmp_path, content, "export.xls"), ["left"])
    assert error.code == "file_format" and cause in str(error)


def test_the_remedy_for_spaces_works(tmp_path):
    remedy = refusal(path := write(tmp_path, (HEADER + BODY).replace(",", " "))).remedy
    assert typed(path, **{remedy.setting: remedy.value}) == typed(write(tmp_path, HEADER + BODY, "plain.csv"))


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("<DATE>\t<CLOSE>\n1\t2\n", ["<DATE>", "<CLOSE>"]),
        ("term of loan\nup to 36\nup to 60\n", ["term of loan"]),
    ],
)
def test_brackets_and_spaces_in_a_true_table(tmp_path, content, names):
    assert read_table(write(tmp_path, content), expected=names).cells.columns == names
