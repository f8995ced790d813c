"""Retake docs/dashboard.png: the overview of the demo's model-written reviews.

It needs `chromium` on PATH. The taggers make mistakes, so read every tag in the new picture.
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import expect, sync_playwright

PICTURE = Path(__file__).parents[1] / "docs" / "dashboard.png"
PROGRAM = Path(sys.executable).with_name("aspectstream")
TIMEOUT_MS = 300_000
FIRST_IN_SIGHT = "r0498"
"""The feed is scrolled to this review, since it and the next are short and tagged rightly."""


def photograph(url: str) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1360, "height": 830}, device_scale_factor=1.5)
        page.goto(url)
        page.locator(".problem").first.wait_for(timeout=TIMEOUT_MS)
        expect(page.locator(".waiting")).to_have_count(0, timeout=TIMEOUT_MS)
        review = page.locator(f".feed [data-id={FIRST_IN_SIGHT}]")
        review.evaluate(
            "it => it.parentNode.scrollBy(0, it.offsetTop - it.parentNode.offsetTop + 8)"
        )
        page.screenshot(path=PICTURE)


def main() -> None:
    with TemporaryDirectory() as state:
        subprocess.run([PROGRAM, "demo", "--no-serve", "--state", state], check=True)
        command = [str(PROGRAM), "serve", "--state", state, "--port", "0"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
            try:
                addresses = (re.search(r"http://\S+", line) for line in server.stderr or ())
                photograph(next(filter(None, addresses))[0])
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
