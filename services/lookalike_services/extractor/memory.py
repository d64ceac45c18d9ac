"""How much memory decoding takes, and the budget that pictures wait for."""

import math
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile

from lookalike_services.extractor.colours import is_deep
from lookalike_services.extractor.rare_tiff import RareTiff
from lookalike_services.runtime import process
from lookalike_services.runtime.errors import invalid

KEPT_FOR_QUERIES = 1 / 8
_LARGE_PICTURE = 24 << 20  # an ordinary JPEG of 12 megapixels takes less

# Peak bytes for each decoded pixel. Two of Pillow's 4-byte copies exist at once, and these decoders
# hold whole pictures of their own.
_USUAL_PEAK = 9
_DEEP_PEAK = 17
_DECODER_PEAKS = {"WEBP": 18, "AVIF": 18, "HEIF": 18, "TIFF": 13, "JPEG XL": 40}
_SMALL_COPIES = 8 << 20


def decoding_bytes(image: Image.Image, full_size: tuple[int, int], content: bytes) -> int:
    """An estimate from above, made from the header of a picture that has been opened but not loaded."""
    if isinstance(image, RareTiff):
        return _SMALL_COPIES + len(content) + image.peak_bytes
    peak = max(_DECODER_PEAKS.get(image.format or "", 0), _DEEP_PEAK if is_deep(image) else _USUAL_PEAK)
    total = _SMALL_COPIES + len(content) + peak * math.prod(image.size)
    if isinstance(image, JpegImageFile) and not _has_one_scan(image, content):
        # All its coefficients are held, at two bytes each, however small it is decoded.
        samples = [across * down for _, across, down, _ in image.layer]
        total += 2 * math.prod(full_size) * sum(samples) // max(samples)
    return total


def _has_one_scan(image: JpegImageFile, content: bytes) -> bool:
    """Opening stops after the first scan's header, whose length tells whether it has every channel."""
    if image.info.get("progressive") or image.fp is None:
        return False
    return content.startswith(b"\xff\xda", image.fp.tell() - 8 - 2 * image.layers)


class Budget:
    """Admits pictures in their order of arrival, queries first.

    An ingest leaves a share free, so an ordinary query never waits for it. A larger query waits only
    for the pictures that are already being decoded.
    """

    def __init__(self, total: int) -> None:
        self._total = total
        self._for_ingest = int(total * (1 - KEPT_FOR_QUERIES))
        self._held: list[int] = []
        self._queries: deque[object] = deque()
        self._ingests: deque[object] = deque()
        self._changed = threading.Condition()

    @contextmanager
    def holding(self, size: int, *, for_query: bool) -> Iterator[None]:
        if size > self._for_ingest:
            message = (
                f"Decoding the picture would take about {size >> 20:,} MiB, where the limit is "
                f"{self._for_ingest >> 20:,}. Save a smaller copy, or raise the server's --decoding-mib."
            )
            raise invalid(message, "LIMIT_EXCEEDED")
        line, most = (self._queries, self._total) if for_query else (self._ingests, self._for_ingest)
        ticket = object()
        with self._changed:
            line.append(ticket)
            self._changed.wait_for(
                lambda: (self._queries or self._ingests)[0] is ticket and sum(self._held) + size <= most
            )
            line.popleft()
            self._held.append(size)
            self._announce()
        try:
            yield
        finally:
            with self._changed:
                self._held.remove(size)
                self._announce()

    def _announce(self) -> None:
        # Threads take turns at large pictures. If each kept its buffers, together they would pass the budget.
        process.keep_freed_memory(keep=max(self._held, default=0) < _LARGE_PICTURE)
        self._changed.notify_all()
