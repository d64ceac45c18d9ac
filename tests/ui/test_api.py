"""Exports, and calls that are wrong."""

import csv
import json

import pytest

from tests import pictures


def test_no_cell_of_an_export_is_a_formula(ui, scratch):
    formulas = ["=1+1", "+1", "-1", "@SUM(1)", " =1", "\t=1", "\uff1d1"]
    plain = ['a,"b"\n=1', "a;=1", "été.jpg"]
    for id in formulas + plain:
        scratch.add(pictures.picture(1), id, location=id)

    content = ui.post("export", collection="scratch", ids=formulas + plain, format="csv")
    rows = list(csv.reader(content.decode("utf-8-sig").splitlines(keepends=True)))
    assert content.startswith(b"\xef\xbb\xbf")
    assert rows == [["id", "path"], *([f"'{id}"] * 2 for id in formulas), *([id] * 2 for id in plain)]
    exact = ui.post("export", collection="scratch", ids=formulas, format="json")
    assert [(entry["id"], entry["path"]) for entry in exact] == [(id, id) for id in formulas]


@pytest.mark.parametrize(
    ("search", "status", "cause"),
    [
        ({}, 400, "The search is empty"),
        ({"words": "corse"}, 400, "Did you mean 'coarse'"),
        ({"words": 5}, 400, "Cannot use words"),
        ({"words": "red", "method": "best"}, 400, "There is no method 'best'"),
        ({"picture": "AAAA"}, 400, "Cannot search by the query picture"),
        ({"likes": ["gone"]}, 404, "gone"),
        ({"words": "red", "collection": "gone"}, 404, "gone"),
    ],
)
def test_a_wrong_search_is_told_why(ui, search, status, cause):
    assert cause in ui.post("start", status, **{"collection": "tiles"} | search)["message"]


def test_a_body_that_is_not_json_is_refused(ui):
    response = ui.request(f"/api/start?key={ui.key}", "{")
    assert (response.status, json.loads(response.body)["reason"]) == (400, "INVALID_ARGUMENT")


def test_the_vocabulary_shows_only_images_that_match(ui, owner):
    typical = {entry["term"]: entry["ids"] for entry in ui.get("vocabulary", collection="tiles")}
    assert list(typical) == owner.terms()
    assert (len(typical["red"]), typical["yellow"]) == (4, [])
    ui.get("vocabulary", 400, collection="tiles", method="best")
