"""The manual's pages, read as a Markdown renderer reads them."""

from pathlib import Path

from markdown_it import MarkdownIt

CHECKOUT = Path(__file__).parents[2]


def tokens(page):
    return MarkdownIt().enable("table").parse((CHECKOUT / page).read_text())


def examples(page, language):
    """The page's code blocks in this language, in order."""
    blocks = [token.content for token in tokens(page) if token.type == "fence" and token.info == language]
    assert blocks, f"{page} has no {language} example"
    return blocks
