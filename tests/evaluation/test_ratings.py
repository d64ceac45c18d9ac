import pytest

from lookalike import InvalidInputError
from lookalike.evaluation.ratings import match_rows, read_rows

HEADER = "image,coarseness,contrast,directionality\n"
IDS = ["D1.gif", "oak.v2.png", "twin.jpg", "twin.png", "caf\u00e9.png"]


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "ratings.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return match_rows(read_rows(path), IDS)

    return read


@pytest.mark.parametrize(
    "content",
    [
        HEADER + "D1,1,2.5,5\n",
        HEADER + "D1.gif,1,2.5,5",
        "\ufeff" + HEADER.replace("\n", "\r\n") + "d1,1.0,2.5,5\r\n,,,\r\n",
        "My ratings;;;\n\nImage; Coarseness; Contrast; Directionality\nD1; 1; 2,5; 5\n",
        "contrast\tnote\timage\tdirectionality\tcoarseness\n2.5\twoven\tD1\t5\t1\n",
        HEADER + '"D1", "1", "2,5", "5",\n' + HEADER,
    ],
)
def test_the_ways_that_people_save_a_table_read_alike(read, content):
    assert read(content) == {"D1.gif": {"coarseness": 1, "contrast": 2.5, "directionality": 5}}


def test_an_accent_matches_in_either_unicode_form(read):
    assert list(read(HEADER + "cafe\u0301,1,1,1")) == ["caf\u00e9.png"]


def test_only_the_last_extension_may_be_left_out(read):
    assert list(read(HEADER + "oak.v2,1,1,1\ntwin.png,1,1,1")) == ["oak.v2.png", "twin.png"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no header row"),
        ("image,coarseness\nD1,1", "no header row"),
        (HEADER, "no ratings"),
        ((HEADER + "D1,1,2,3").encode("utf-16"), "UTF-8"),
        ("contrast," + HEADER + "1,D1,1,2,3", "two columns named contrast"),
        (HEADER + "D1,1,2,6", "line 2: directionality is '6'"),
        (HEADER + "\nD1,nan,2,3", "line 3: coarseness is 'nan'"),
        (HEADER + "D1,1,2", "directionality is ''"),
        (HEADER + "D1,1,2,5,3", "more cells than columns"),
        (HEADER + "D2,1,2,3", "'D2' is not a readable picture"),
        (HEADER + "twin,1,2,3", "twin.jpg or twin.png"),
        (HEADER + "D1,1,2,3\nD1.gif,3,2,1", "line 3: 'D1.gif' is rated twice"),
    ],
)
def test_a_doubtful_file_is_refused_with_its_place(read, content, message):
    with pytest.raises(InvalidInputError, match=message):
        read(content)
