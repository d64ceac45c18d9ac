import re
from itertools import pairwise
from urllib.parse import unquote, urlsplit

import pytest

from tests.docs.manual import CHECKOUT, tokens

PAGES = sorted([*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/*.md")])


def links(page):
    inline = (child for token in tokens(page) for child in token.children or ())
    return [target for child in inline if (target := child.attrGet("href") or child.attrGet("src"))]


def anchors(page):
    """As GitHub makes them from headings."""
    headings = (text.content for token, text in pairwise(tokens(page)) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(page, link):
    parts = urlsplit(link)
    if parts.scheme:
        return True
    target = page.parent / unquote(parts.path) if parts.path else page
    return target.exists() and (not parts.fragment or unquote(parts.fragment) in anchors(target))


def broken_links(page):
    return [link for link in links(page) if not resolves(page, link)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_relative_link_and_anchor_resolves(page):
    assert broken_links(page) == []


def test_a_missing_file_picture_and_anchor_are_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# Is `it` here?\n[a](#is-it-here) [b](page.md#no) [c](no.md) ![d](no.png) `[e](code)`")
    assert broken_links(page) == ["page.md#no", "no.md", "no.png"]
