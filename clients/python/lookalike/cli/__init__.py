"""The `lookalike` command: a module for each subcommand, each a plain client of the SDK.

Every start imports all of them, so they import Rich, Pillow and matplotlib only where they use them.
"""

import io
import signal
import sys

from lookalike import LookalikeError
from lookalike.cli.app import app
from lookalike.cli.terminal import complain


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it too unwinds and cleans up
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="replace")  # an answer in another encoding is only a wrong answer
    try:
        app(prog_name="lookalike")
    except (LookalikeError, OSError) as error:
        complain(str(error))
        sys.exit(1)
