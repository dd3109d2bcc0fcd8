"""The server is closed to all but its own page. Each test calls only the server that it starts."""

import json
import re
import signal
import subprocess
import sys
from urllib.request import ProxyHandler, build_opener

import pytest
from table_files import run
from workbenches import KEY, serving, write_demo

LIMIT = 5_000
PATHS = ["", "news", "workbench.js", "files/scores.csv", "files/report.html"]


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guards")
    (folder / "private.txt").write_text("private")
    with serving(*write_demo(folder), largest_upload=LIMIT) as client:
        client.settled()
        before = client.spec.read_bytes()
        yield client
        assert client.spec.read_bytes() == before


def change(client):
    fields = {"values": {'["capacity"]': "3"}}
    return json.dumps({"name": "set", "fields": fields, "revision": client.json("news")["revision"]})


@pytest.mark.parametrize("path", PATHS)
def test_every_address_needs_the_key(client, path):
    assert client.request(path)[0] == 200
    for key in ("", "wrong/", f"{KEY[:-1]}/", f"{KEY}x/", f"{KEY.upper()}/", "%C3%A9/"):
        status, body, _ = client.request(f"/{key}{path}")
        assert status == 403 and KEY.encode() not in body


@pytest.mark.parametrize("path", ["act", "upload?name=a.csv"])
def test_nothing_is_changed_without_the_key(client, path):
    assert client.request(f"/{path}", change(client))[0] == 403


@pytest.mark.parametrize(
    "host", ["example.test:{}", "127.0.0.1.example.test:{}", "127.0.0.1:1", "localhost", ""]
)
def test_another_host_is_refused(client, host):
    headers = {"Host": host.format(client.port)}
    assert {client.request(path, headers=headers)[0] for path in PATHS} == {403}
    assert client.request("act", change(client), headers)[0] == 403


@pytest.mark.parametrize(
    "origin", ["http://example.test", "null", "http://127.0.0.1:1", "https://127.0.0.1:{}"]
)
def test_another_origin_is_refused(client, origin):
    headers = {"Origin": origin.format(client.port)}
    assert client.request("files/scores.csv", headers=headers)[0] == 403
    assert client.request("act", change(client), headers)[0] == 403


@pytest.mark.parametrize("name", ["127.0.0.1", "localhost"])
def test_its_own_page_is_answered_and_nobody_may_keep_or_frame_it(client, name):
    host = f"{name}:{client.port}"
    status, _, headers = client.request("", headers={"Host": host, "Origin": f"http://{host}"})
    assert (status, headers["Cache-Control"], headers["Referrer-Policy"]) == (200, "no-store", "same-origin")
    assert {"default-src 'none'", "frame-ancestors 'none'"} <= set(
        headers["Content-Security-Policy"].split("; ")
    )


def test_no_file_is_served_but_its_outputs(client):
    beside = ["private.txt", "simulated.csv", "journal.json", "spec.workbench/journal.json"]
    names = [*beside, "../private.txt", "..%2Fprivate.txt", "%2e%2e/private.txt", "..%5Cprivate.txt"]
    names += [str(client.spec.with_name("private.txt")), "scores.csv%00", "templates/shell.html"]
    assert {client.request(folder + name)[0] for name in names for folder in ("./", "files/")} == {404}


def test_a_file_over_the_limit_is_refused_whether_or_not_it_says_its_size(client):
    assert client.request("upload?name=a.csv", b"x" * (LIMIT + 1))[0] == 413
    assert client.request("upload?name=a.csv", iter([b"x" * LIMIT, b"x"]))[0] == 413
    assert client.request("act", b"", {"Content-Length": "10000001"})[0] == 413
    assert list(client.spec.parent.rglob("a.csv")) == []
    assert client.request("upload?name=a.csv", b"x" * LIMIT)[0] == 200
    client.settled()


def test_a_files_name_cannot_place_it(client):
    client.drop("../../outside.csv", b"a,b\n1,2\n3,4\n")
    (kept,) = client.spec.parent.parent.rglob("outside.csv")
    assert kept.parents[1] == client.spec.with_name("spec.workbench")
    client.act("dismiss")
    assert not kept.parent.exists()


@pytest.mark.parametrize("body", ["{", "[]", '{"name": "move", "revision": "%s", "fields": {"column": 1}}'])
def test_a_malformed_request_is_refused(client, body):
    assert client.request("act", body.replace("%s", client.json("news")["revision"]))[0] == 400


@pytest.mark.skipif(sys.platform == "win32", reason="sends Ctrl-C as a signal")
def test_the_command_prints_a_loopback_address_with_a_key_and_stops_cleanly(tmp_path):
    command = [sys.executable, "-m", "riskcard", "open", "--no-browser"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=tmp_path, **pipes) as server:
        try:
            address = server.stdout.readline().split()[-1]
            assert re.fullmatch(r"http://127\.0\.0\.1:\d+/[\w-]{32}/", address)
            with build_opener(ProxyHandler({})).open(f"{address}news", timeout=120) as response:
                assert "Drop a spreadsheet" in json.load(response)["html"]
            server.send_signal(signal.SIGINT)
            assert "Traceback" not in server.communicate(timeout=60)[1]
        finally:
            server.kill()
    assert server.returncode == 0 and list(tmp_path.iterdir()) == []


def test_the_command_refuses_what_cannot_work(client, tmp_path):
    (table := tmp_path / "t.csv").write_text("a,b\n1,2\n")
    assert "no such file" in run("open", tmp_path / "none.csv").err
    assert "also an input" in run("open", table, "--spec", table).err
    assert run("open", table, "--port", client.port).err.endswith("with --port.\n")
