"""Teaches Pillow the RGB TIFF with 32-bit floats, which HDR and astronomy programs save."""

import cv2
import numpy as np
from PIL import Image, ImageFile
from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import PREFIXES

from lookalike_services.extractor.colours import levelled

FORMAT = "FLOAT TIFF"


class _FloatTiff(ImageFile.ImageFile):
    """Pillow reads the header, so that limits apply before OpenCV reads the samples."""

    format = FORMAT

    def _open(self) -> None:
        assert self.fp is not None
        self._content = self.fp.read()
        tags = Image.Exif()
        tags.load(self._content)
        kind = tags.get(Tag.BitsPerSample), tags.get(Tag.SampleFormat), tags.get(Tag.PlanarConfiguration, 1)
        if kind != ((32, 32, 32), (3, 3, 3), 1):
            raise SyntaxError("not interleaved float RGB")  # Pillow's word for "try another format"
        width, height = tags[Tag.ImageWidth], tags[Tag.ImageLength]
        self._size = (height, width) if tags.get(Tag.Orientation, 1) > 4 else (width, height)
        self._mode = "RGB"
        self.info["icc_profile"] = tags.get(Tag.InterColorProfile)

    def load(self) -> "Image.core.PixelAccess | None":  # type: ignore[name-defined]
        if self._im is None:
            samples = cv2.imdecode(np.frombuffer(self._content, np.uint8), cv2.IMREAD_UNCHANGED)  # upright
            if samples is None:
                raise OSError("its samples cannot be decoded")
            self.im = Image.fromarray(levelled(np.asarray(samples, np.float32)[..., ::-1], is_float=True)).im
        return Image.Image.load(self)


Image.register_open(FORMAT, _FloatTiff, lambda start: start.startswith(tuple(PREFIXES)))
