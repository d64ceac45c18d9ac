"""A folder of columns that were all derived under one version of the statistics."""

import copy
import json
import secrets
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from lookalike.v1 import indexer_pb2
from lookalike_services.core.layout import Records
from lookalike_services.core.models import layout_for
from lookalike_services.core.statistics import Statistics
from lookalike_services.retrieval.replica import derived, facts
from lookalike_services.retrieval.replica.column import Column
from lookalike_services.retrieval.replica.lookup import Keys, Lookup, keys_from
from lookalike_services.retrieval.replica.snapshot import Snapshot

Position = indexer_pb2.Position

_CHECKPOINT = "checkpoint.json"
_COPY_ROWS = 4096


@dataclass(frozen=True)
class Fit:
    """The statistics as the feed sent them."""

    version: str
    packed: bytes


class Generation:
    """One thread at a time may change it. Searches read its `snapshot`."""

    def __init__(
        self, folder: Path, model: str, fit: Fit, position: Position, counts: dict[str, int]
    ) -> None:
        self.folder = folder
        self.model = model
        self.layout = layout_for(model)
        self.fit = fit
        self._statistics = Statistics.from_bytes(fit.packed)
        self._columns: dict[str, Column] = {}
        empty = self._rows(keys_from(b""), [], self.layout.unpack(b"")) | {"dead": np.empty(0, np.int64)}
        for name, like in empty.items():
            self._columns[name] = Column(folder / name, like, counts[name] if counts else 0)
        self._live = np.ones(self._columns["keys"].count, bool)
        self._live[self._columns["dead"].view()] = False
        self._lookup = Lookup(self._columns["keys"].view())
        self._publish(position)
        self._saved = self._state() if counts else None

    @classmethod
    def create(cls, parent: Path, model: str, fit: Fit, position: Position) -> Self:
        folder = parent / secrets.token_hex(6)
        folder.mkdir(parents=True)
        (folder / "statistics").write_bytes(fit.packed)
        return cls(folder, model, fit, position, {})

    @classmethod
    def reopen(cls, parent: Path) -> Self:
        """The generation of the last checkpoint. Raises if there is none, or if it is damaged or outdated."""
        state = json.loads((parent / _CHECKPOINT).read_text())
        if (state["version"], state["layout"]) != (derived.VERSION, layout_for(state["model"]).fingerprint):
            raise ValueError("it was written by another release")
        folder = parent / state["folder"]
        fit = Fit(state["statistics"], (folder / "statistics").read_bytes())
        return cls(
            folder,
            state["model"],
            fit,
            Position.FromString(bytes.fromhex(state["position"])),
            state["counts"],
        )

    @property
    def position(self) -> Position:
        """Published with the rows, so that a search never sees one without the other."""
        return self.snapshot.position

    @property
    def size(self) -> int:
        return len(self._live) - self.waste

    @property
    def waste(self) -> int:
        return self._columns["dead"].count

    def apply(self, page: indexer_pb2.ReadFeedResponse) -> None:
        """If this fails, as on a full disk, the generation stays as it was."""
        keys = keys_from(page.keys)
        changed = np.unique(np.concatenate((keys, keys_from(page.removed_keys))))
        dead = self._lookup.find(changed, self._columns["keys"].view(), self._live)
        self._append(keys, page.images, self.layout.unpack(page.features), dead[dead >= 0])
        self._publish(copy.copy(page.position))  # not a view that would keep the page in memory

    def copy_from(self, snapshot: Snapshot) -> None:
        """Takes the live rows of another generation, which both compacts them and derives them anew."""
        live = np.flatnonzero(snapshot.live)
        for start in range(0, len(live), _COPY_ROWS):
            rows = live[start : start + _COPY_ROWS]
            self._append(
                snapshot.gather("keys", rows),
                snapshot.packed_images(rows),
                snapshot.gather("features", rows),
                rows[:0],
            )
        self._publish(self.position)

    def warm(self) -> None:
        """After a restart, spares searches their random reads from disk. Each needs few of the features."""
        sizes = {name: column.nbytes for name, column in self.snapshot.columns.items() if name != "features"}
        for name in sorted(sizes, key=sizes.__getitem__):
            self._columns[name].warm()

    def checkpoint(self) -> None:
        """Makes this the state that a restart begins from. The feed replays whatever comes after."""
        state = self._state()
        if state == self._saved:
            return
        for column in self._columns.values():
            column.flush()
        draft = self.folder / _CHECKPOINT
        draft.write_text(json.dumps(state))
        draft.replace(self.folder.parent / _CHECKPOINT)
        self._saved = state

    def discard(self) -> None:
        """Searches that still read it keep their mappings."""
        shutil.rmtree(self.folder, ignore_errors=True)

    def _rows(self, keys: Keys, images: Sequence[bytes], records: Records) -> dict[str, NDArray[Any]]:
        counts = self._counts()
        bounds = np.cumsum([counts.get("image_bytes", 0), *map(len, images)], dtype=np.int64)
        return {
            "keys": keys,
            "features": records,
            "image_spans": np.stack((bounds[:-1], bounds[1:]), axis=1),
            "image_bytes": np.frombuffer(b"".join(images), np.uint8),
            **facts.columns(images, counts.get("keys", 0)),
            **derived.derive(self._statistics, records),
        }

    def _append(self, keys: Keys, images: Sequence[bytes], records: Records, dead: NDArray[np.int64]) -> None:
        counts = self._counts()
        try:
            for name, rows in (self._rows(keys, images, records) | {"dead": dead}).items():
                self._columns[name].append(rows)
        except OSError:
            for name, column in self._columns.items():
                column.count = counts[name]
            raise
        self._live = np.concatenate((self._live, np.ones(len(keys), bool)))
        self._live[dead] = False
        self._lookup = self._lookup.extended(self._columns["keys"].view())

    def _publish(self, position: Position) -> None:
        views = {name: column.view() for name, column in self._columns.items()}
        self.snapshot = Snapshot(
            position, self.model, self._statistics, views, self._columns, self._live, self._lookup
        )

    def _counts(self) -> dict[str, int]:
        return {name: column.count for name, column in self._columns.items()}

    def _state(self) -> dict[str, Any]:
        return {
            "version": derived.VERSION,
            "model": self.model,
            "layout": self.layout.fingerprint,
            "folder": self.folder.name,
            "statistics": self.fit.version,
            "position": self.position.SerializeToString().hex(),
            "counts": self._counts(),
        }
