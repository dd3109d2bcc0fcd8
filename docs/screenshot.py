"""Remakes the demo's two pictures: python docs/screenshot.py. Needs playwright, and chromium on PATH."""

import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

OFFLINE = "gpu quic background-networking component-update sync"

with TemporaryDirectory() as folder, sync_playwright() as playwright:
    subprocess.run([sys.executable, "-m", "riskcard", "demo", "--out", folder], check=True)
    flags = ["--no-first-run", *(f"--disable-{name}" for name in OFFLINE.split())]
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
    page = browser.new_page(viewport={"width": 1400, "height": 856}, device_scale_factor=1.25)
    page.goto(Path(folder, "report.html").as_uri())
    page.screenshot(path=Path(__file__).with_name("dashboard.png"))
    command = [sys.executable, "-m", "riskcard", "open", "simulated.csv", "--spec=spec.toml", "--no-browser"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            page.set_default_timeout(300_000)
            page.goto(f"{server.stdout.readline().split()[-1]}#adjust")
            page.wait_for_selector("main[data-ready=yes]")
            page.select_option("#direction-current_ratio", "-")
            page.wait_for_selector("main[data-ready=yes] #gain")
            page.screenshot(path=Path(__file__).with_name("workbench.png"))
        finally:
            server.terminate()
