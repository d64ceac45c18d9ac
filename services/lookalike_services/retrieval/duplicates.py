"""The groups of copies in a collection."""

from typing import Any

import numpy as np

from lookalike.metadata import facts_of
from lookalike.v1.common_pb2 import Image
from lookalike_services.core import copies
from lookalike_services.retrieval.replica.lookup import Rows
from lookalike_services.retrieval.replica.snapshot import Snapshot


def groups(snapshot: Snapshot) -> list[list[Image]]:
    """The largest first."""
    found = (group for rows in _alike(snapshot) for group in _told_apart(snapshot.images(rows)))
    return sorted(found, key=len, reverse=True)


def _alike(snapshot: Snapshot) -> list[Rows]:
    """The live rows of each set of two or more that look the same."""
    keys = snapshot.columns["keys"]
    rows = np.flatnonzero(snapshot.having(*copies.BLOCKS))
    rows = rows[np.argsort(keys[rows])]  # so that replicas agree, however their rows came to be ordered
    originals = copies.originals(snapshot.columns["signatures"], snapshot.columns["features"], rows)
    snapshot.files["features"].release()
    has_copies = np.bincount(originals)[originals] > 1
    rows, originals = rows[has_copies], originals[has_copies]
    order = np.argsort(keys[originals], kind="stable")
    return np.split(rows[order], np.flatnonzero(np.diff(originals[order], prepend=-1)))[1:]


def _told_apart(images: list[Image]) -> list[list[Image]]:
    """Of images that look the same, the groups that their files allow. Each begins with the one to keep."""
    facts = {image.id: facts_of(image) for image in images}
    most_pixels = max(each["width"] * each["height"] for each in facts.values())

    def rank(image: Image) -> tuple[bool, int, int, str]:
        """An export often loses the camera's notes. They outweigh anything but a much larger picture."""
        own = facts[image.id]
        pixels = own["width"] * own["height"]
        return not ("taken" in own and 2 * pixels >= most_pixels), -pixels, -own["bytes"], image.id

    files: dict[bytes, list[Image]] = {}
    for image in sorted(images, key=rank):
        files.setdefault(image.content_hash, []).append(image)
    apart, by_clock = [], dict[str, list[Image]]()
    for same in files.values():
        own = facts[same[0].id]
        clock = own.get("taken", "")[: len("2024-05-01T10:00:00")]  # an export may drop the offset
        # Of several frames, only one was compared.
        if "multiframe" in own or (
            clock and clock in by_clock and _is_burst(own, facts[by_clock[clock][0].id])
        ):
            apart.append(same)
        else:
            by_clock.setdefault(clock, []).extend(same)
    if "" in by_clock and len(by_clock) > 1:
        undated = by_clock.pop("")
        next(iter(by_clock.values())).extend(undated)
    return [sorted(group, key=rank) for group in (*by_clock.values(), *apart) if len(group) > 1]


def _is_burst(a: dict[str, Any], b: dict[str, Any]) -> bool:
    """Exposures within one second have files of about one size, as a copy and its original seldom do."""
    return (a["width"], a["height"]) == (b["width"], b["height"]) and 0.8 < a["bytes"] / b["bytes"] < 1.25
