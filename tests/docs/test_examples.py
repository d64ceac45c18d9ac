"""The examples of the README and the SDK page run as they are printed."""

import ast
import sys

from tests.docs.manual import examples


def test_the_readmes_commands(run, siglip2):
    lines = "".join(examples("README.md", "sh")).splitlines()
    index, search, refine = (line for line in lines if line.startswith("lookalike "))
    assert "24 added" in run("sh", "-c", index)
    assert "/Pictures/" in run("sh", "-c", search)
    assert "Ticked: 1\nred/" in run("sh", "-c", refine, typed="1\n")


def test_the_readmes_python(run, siglip2):
    (example,) = examples("README.md", "python")
    assert len(ast.literal_eval(run(sys.executable, "-c", example))) == 4  # what the first page left


def test_the_sdk_page(run):
    """Each of its examples goes on from those before."""
    printed = run(sys.executable, "-W", "error", "-c", "\n".join(examples("docs/sdk.md", "python")))
    assert printed.startswith("24 0 []\n25 ")
    assert printed.splitlines()[-1].startswith("[Hit(id=")
