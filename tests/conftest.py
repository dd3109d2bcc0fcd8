"""Fixtures for the other programs that tests run. Each skips its test where the program is missing."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

# Test processes run side by side; BLAS threads would only fight over the cores.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

OFFLINE = "gpu quic background-networking component-update sync"


@pytest.fixture(scope="module")
def postgres_port():
    programs = [*Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), *filter(None, [shutil.which("pg_ctl")])]
    if not programs:
        pytest.skip("no PostgreSQL server is installed")
    user = "postgres" if os.geteuid() == 0 else None  # the server refuses to run as root
    with tempfile.TemporaryDirectory() as folder, socket.socket() as probe:
        if user:
            shutil.chown(folder, user)
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()

        def control(*arguments):
            command = [programs[0], "-D", f"{folder}/data", "-s", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, timeout=120)

        control("initdb", "-o", "--auth=trust --username=tester --encoding=UTF8 --locale=C --no-sync")
        control("start", "-l", f"{folder}/log", "-o", f"-h 127.0.0.1 -p {port} -k {folder} -F")
        try:
            yield port
        finally:
            control("stop", "-m", "immediate")


@pytest.fixture(scope="module")
def recalculate(tmp_path_factory):
    import openpyxl

    if (office := shutil.which("soffice")) is None:
        pytest.skip("LibreOffice is not installed")
    folder = tmp_path_factory.mktemp("office")

    def run(books):
        paths = [folder / f"{i}.xlsx" for i in range(len(books))]
        for book, path in zip(books, paths, strict=True):
            book.save(path)  # openpyxl stores no results, so every formula must be worked out
        profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
        command = [office, profile, "--headless", "--convert-to", "xlsx", "--outdir", folder / "out", *paths]
        subprocess.run(command, check=True, capture_output=True, timeout=300)
        return [openpyxl.load_workbook(folder / "out" / path.name, data_only=True) for path in paths]

    return run


@pytest.fixture(scope="module")
def tab():
    from playwright.sync_api import sync_playwright

    if (chromium := shutil.which("chromium") or shutil.which("chromium-browser")) is None:
        pytest.skip("no chromium on PATH")
    with sync_playwright() as playwright:
        flags = ["--no-first-run", *(f"--disable-{name}" for name in OFFLINE.split())]
        browser = playwright.chromium.launch(executable_path=chromium, args=flags)
        yield browser.new_page()
        browser.close()


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    driver = pytest.importorskip("marionette_driver")
    if (program := shutil.which("firefox-esr") or shutil.which("firefox")) is None:
        pytest.skip("no firefox on PATH")
    folder = tmp_path_factory.mktemp("firefox")
    browser = driver.marionette.Marionette(
        bin=program, headless=True, port=0, gecko_log=str(folder / "log"), workspace=str(folder)
    )
    browser.start_session()
    browser.set_window_rect(width=1400, height=900)
    browser.timeout.implicit = 10
    yield browser
    browser.quit(in_app=False)
    browser.cleanup()


@pytest.fixture
def visit(tab, tmp_path):
    """Opens HTML as a file. The test fails if the page then logs, throws, prompts or requests anything."""
    path, trouble = tmp_path / "report.html", []
    watchers = {
        "console": lambda message: trouble.append(message.text),
        "pageerror": lambda error: trouble.append(error),
        "dialog": lambda dialog: (trouble.append(dialog.message), dialog.dismiss()),
        "request": lambda request: request.url.startswith(path.as_uri()) or trouble.append(request.url),
    }

    def open_page(html, address="", width=1400):
        path.write_text(html, encoding="utf-8")
        tab.set_viewport_size({"width": width, "height": 900})
        tab.goto(f"{path.as_uri()}#{address}")
        return tab

    for event, watcher in watchers.items():
        tab.on(event, watcher)
    yield open_page
    for event, watcher in watchers.items():
        tab.remove_listener(event, watcher)
    assert trouble == []
