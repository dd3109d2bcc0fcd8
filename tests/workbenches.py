"""A workbench served on loopback for one test, a client for it, and a messy workbook of simulated clients."""

import json
import socket
import time
from contextlib import closing, contextmanager
from html import unescape
from http.client import HTTPConnection
from re import sub
from threading import Thread
from urllib.parse import urlencode

import numpy as np
import xlsxwriter

import riskcard
from riskcard.workbench.bench import Bench
from riskcard.workbench.journal import Journal
from riskcard.workbench.pool import Pool
from riskcard.workbench.server import server_for

KEY = "the-key-of-this-test"
QUICK = "\n[validation]\nfolds = 3\nrepeats = 1\n"


class Client:
    def __init__(self, bench, port):
        self.bench, self.port, self.spec = bench, port, bench.journal.spec
        self.address = f"http://127.0.0.1:{port}/{KEY}/"

    def request(self, path, body=None, headers=None):
        """The status, the body and the headers. A path without a leading slash follows the key."""
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=120)) as connection:
            whole = path if path.startswith("/") else f"/{KEY}/{path}"
            connection.request("GET" if body is None else "POST", whole, body, headers or {})
            response = connection.getresponse()
            return response.status, response.read(), response.headers

    def json(self, path, body=None):
        status, content, _ = self.request(path, body)
        assert status == 200, content
        return json.loads(content)

    def settled(self, view="data"):
        """The news, once all work has ended."""
        news, deadline = self.json(f"news?view={view}"), time.monotonic() + 240
        while news["doing"]:
            assert time.monotonic() < deadline
            news = self.json(f"news?view={view}&tick={news['tick']}")
        return self.json(f"news?view={view}")

    def text(self, view="data"):
        return " ".join(unescape(sub(r"<[^>]*>", " ", self.settled(view)["html"])).split())

    def send(self, action, revision=None, /, **fields):
        revision = revision or self.json("news")["revision"]
        return self.json("act", json.dumps({"name": action, "fields": fields, "revision": revision}))

    def act(self, action, /, **fields):
        self.send(action, **fields)
        self.settled()

    def set(self, *place, to):
        self.act("set", values={json.dumps(place): to})

    def drop(self, name, content, use="data"):
        self.json(f"upload?{urlencode({'name': name, 'use': use})}", content)
        self.settled()

    def file(self, name):
        status, content, _ = self.request(f"files/{name}")
        assert status == 200, content
        return content


@contextmanager
def serving(spec, data=None, processes=0, **options):
    bench = Bench(Journal(spec, data), Pool(processes))
    with socket.create_server(("127.0.0.1", 0)) as listener, closing(bench):
        server = server_for(bench, KEY, listener, **options)
        thread = Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield Client(bench, listener.getsockname()[1])
        finally:
            server.should_exit = True
            bench.touch()
            thread.join()


def write_demo(folder, more=QUICK):
    """The spec's path and the table's."""
    demo = riskcard.simulate(0, plain=True)
    demo.table.write_csv(folder / "simulated.csv")
    (folder / "spec.toml").write_text(demo.spec_text + more, encoding="utf-8")
    return folder / "spec.toml", folder / "simulated.csv"


def write_messy(path, later=False):
    """A cover sheet, a title, a total, words for the outcome, stray cells, a leak and markup in a name."""
    rng, rows = np.random.default_rng(3), 190
    score, late, visits = rng.normal(7, 1.5, rows), rng.poisson(2, rows), rng.normal(12, 4, rows)
    size = rng.choice(["Small", "Medium", "Large"], rows)
    lost = rng.random(rows) < 1 / (1 + np.exp(0.9 * (score - 7) - 0.6 * (late - 2) + 0.5))
    score = score + later * rng.normal(0, 1, rows)
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet("Read me").write_column(0, 0, ["Simulated accounts", "Kept by sales"])
        sheet = book.add_worksheet("Accounts")
        sheet.write(0, 0, "Account review")
        header = ["Customer", "Manager", "Fee", "Survey score", "Late payments", "Visits", "Size"]
        sheet.write_row(2, 0, [*header, "Exit interview", "Status"])
        for k in range(150 * later, rows):
            status = "" if k >= 150 else ("Lost" if k % 9 else "lost ") if lost[k] else "Kept"
            cells = [
                f"Firm {k}" if k != 160 else "<img src=x onerror=alert(1)> & Co",
                ["North", "South"][k % 2],
            ]
            cells += [f"€{rng.integers(5, 90)},{rng.integers(100, 999)}.00", round(score[k], 1), int(late[k])]
            cells += ["see note" if k == 7 else round(visits[k]), size[k]]
            cells += ["Done" if k < 150 and lost[k] else "", status]
            sheet.write_row(3 + k - 150 * later, 0, cells)
        sheet.write_row(3 + rows - 150 * later, 0, ["Total", "", "", "", int(late[150 * later :].sum())])
    return path
