"""How much images resemble examples."""

import numpy as np

from lookalike_services.core.layout import Floats, Records
from lookalike_services.retrieval.replica.snapshot import Snapshot


def resemblance(snapshot: Snapshot, examples: Records) -> Floats:
    """The membership of every row in "like these"."""
    cosines = snapshot.columns["vectors"] @ snapshot.statistics.fusion.vectors(examples).T
    return np.asarray(np.clip((1 + cosines.max(axis=1)) / 2, 0, 1))
