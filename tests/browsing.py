"""The dashboard in headless Chromium. Any script error or outside request fails its test."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

TIMEOUT_MS = 90_000
QUIET = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
    *("--process-per-site", "--disable-software-rasterizer"),
]
expect.set_options(timeout=TIMEOUT_MS)


@contextmanager
def chromium():
    """Opens one window. Each test takes a tab, which costs a third of what a new window does."""
    if not (program := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=program, args=QUIET)
        # The layout is the same at any scale, and a small one leaves few pixels to paint.
        window = launched.new_context(reduced_motion="reduce", device_scale_factor=0.25)
        window.set_default_timeout(TIMEOUT_MS)
        window.new_page()  # The window would close with its last tab.
        yield window


@contextmanager
def watched_page(browser):
    page, faults = browser.new_page(), []
    page.on("pageerror", faults.append)
    page.on("console", lambda said: "violates" in said.text and faults.append(said.text))
    page.on("request", lambda to: to.url.startswith("http://127.0.0.1:") or faults.append(to.url))
    yield page
    page.evaluate("location.host && localStorage.clear()")  # Tabs share the chosen theme.
    page.close()
    assert not faults


def card(page, title):
    return page.get_by_role("region", name=title)


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def choose_file(page, name, text):
    file = {"name": name, "mimeType": "", "buffer": text.encode()}
    page.locator("[type=file]").set_input_files(file)
