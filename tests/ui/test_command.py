"""`lookalike ui` itself."""

import os
import pty
import sys

import pytest

from tests.servers import free_address, wait_until
from tests.ui.pages import launch


def failure(*arguments):
    with launch(*arguments) as process:
        output, errors = process.communicate(timeout=120)
    assert (process.returncode, output, "Traceback" in errors) == (1, "", False), errors
    return errors


def test_mistakes_end_it_before_it_prints_an_address(ui, ui_server):
    assert "Choose another with --port" in failure("--server", ui_server, "ui", "--port", ui.port)
    assert "There is no collection 'gone'" in failure("--server", ui_server, "ui", "--port", 0, "-c", "gone")
    assert "No lookalike server answers" in failure("--server", free_address(), "ui", "--port", 0)


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere BROWSER may be ignored")
def test_on_a_terminal_it_opens_the_browser_at_the_collection(ui_server, tiles, tmp_path):
    opened, browser = tmp_path / "opened", tmp_path / "browser"
    browser.write_text(f'#!/bin/sh\necho "$1" > {opened}\n')
    browser.chmod(0o700)
    screen, terminal = pty.openpty()
    command = ("--server", ui_server, "ui", "--port", 0, "-c", "tiles")
    with launch(*command, env={"BROWSER": str(browser)}, stdout=terminal) as process:
        try:
            wait_until(lambda: opened.exists() and opened.read_text())
        finally:
            process.terminate()
    assert opened.read_text().strip() == os.read(screen, 1000).decode().strip()
    assert opened.read_text().endswith("/?collection=tiles\n")
