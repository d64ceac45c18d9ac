"""Odd, broken and huge pictures, through real servers."""

import io
import re
import struct
import sys
import zlib
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import ExifTags, Image

import lookalike
from lookalike import limits
from tests.pictures import blobs, encode, picture, stripes, tinted
from tests.servers import Server

reads_memory = pytest.mark.skipif(sys.platform != "linux", reason="reads a process's memory from /proc")


def black_png(side):
    """One bit a pixel, written row by row, so that the test itself needs no memory."""
    packer, row = zlib.compressobj(1), bytes(1 + (side + 7) // 8)
    data = b"".join(packer.compress(row) for _ in range(side)) + packer.flush()
    chunks = b"IHDR" + struct.pack(">IIB4x", side, side, 1), b"IDAT" + data, b"IEND"
    framed = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def saved(image, kind, **options):
    content = io.BytesIO()
    image.save(content, kind, **options)
    return content.getvalue()


@contextmanager
def watched_collection(folder, *flags):
    """A collection on a server of its own, and a function for how far its memory has peaked, in MiB."""
    server = Server(folder, "all", *flags)
    server.start()
    process = Path(f"/proc/{server.process.pid}")

    def peak():
        return int(re.search(r"VmHWM:\s*(\d+)", (process / "status").read_text())[1]) / 1024

    try:
        with lookalike.connect(server.address) as client:
            collection = client.create_collection("watched", model="none")
            collection.add(picture(0), id="warm")
            (process / "clear_refs").write_text("5")  # resets the peak
            before = peak()
            yield collection, lambda: peak() - before
    finally:
        server.stop()


def test_each_bad_file_fails_alone_by_name_with_its_cause(collection, tmp_path):
    with (tmp_path / "heavy.jpg").open("wb") as heavy:
        heavy.truncate(2 << 30)
    jpeg = encode(np.random.default_rng(0).integers(0, 256, (64, 64, 3)), "JPEG")
    bad = {
        "half.jpg": (jpeg[: len(jpeg) // 2], "incomplete"),
        "empty.jpg": (b"", "empty"),
        "text.jpg": (b"Dear diary", "not an image"),
        "vast.png": (black_png(30_000), "250,000,000 pixels"),
        "heavy.jpg": (tmp_path / "heavy.jpg", "1,073,741,824"),
    }
    files = {"first.jpg": jpeg} | {id: content for id, (content, _) in bad.items()} | {"png.jpg": picture(1)}
    report = collection.add_many(lookalike.NewImage(content, id) for id, content in files.items())
    assert sorted(collection.ids()) == ["first.jpg", "png.jpg"]
    assert {failure.id for failure in report.failed} == set(bad)
    for failure in report.failed:
        assert bad[failure.id][1] in failure.reason


def test_a_heavy_png_and_a_hundred_megapixels_are_indexed(collection):
    noise = encode(np.random.default_rng(0).integers(0, 256, (2900, 2900, 3), np.uint8), compress_level=0)
    assert len(noise) > 25e6
    collection.add(noise, id="heavy")
    collection.add(saved(Image.new("L", (12_500, 8000), 90), "JPEG"), id="wide")
    assert [image.metadata["width"] for image in collection.get(["heavy", "wide"])] == [2900, 12_500]


def test_a_scan_too_large_for_a_message_travels_in_pieces(collection, tmp_path):
    samples = np.random.default_rng(0).integers(0, 65536, (3000, 4000, 3), np.uint16)
    tifffile.imwrite(tmp_path / "scan.tif", samples, photometric="rgb")
    (tmp_path / "then.png").write_bytes(picture(0))
    assert collection.add_folder(tmp_path) == lookalike.Report(added=2)
    content = (tmp_path / "scan.tif").read_bytes()
    assert len(content) > limits.PICTURE_BYTES
    collection.add(content + b"more", id="as bytes")
    assert [image.metadata["width"] for image in collection.get(["scan.tif", "as bytes"])] == [4000, 4000]
    with pytest.raises(lookalike.UnreadableImageError, match="not an image"):
        collection.add(bytes(len(content)))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", ["a.xmp", "a.png.xmp", "a.XMP"])
def test_a_sidecar_dates_its_own_picture_for_as_long_as_it_is_there(collection, tmp_path, name, encoding):
    def dates():
        assert not collection.add_folder(tmp_path).failed
        return [image.metadata.get("taken") for image in collection.get(["a.png", "copy.png"])]

    for file in ("a.png", "copy.png"):
        (tmp_path / file).write_bytes(picture(0))
    assert dates() == [None, None]
    for date in ("2018-01-30T20:30:48+01:00", "1975-06-01T12:00:00"):
        (tmp_path / name).write_text(f'<rdf:Description\r\n exif:DateTimeOriginal="{date}"/>', encoding)
        assert dates() == [date, None]
    (tmp_path / name).unlink()
    assert dates() == [None, None]


def test_the_time_of_taking_becomes_metadata(collection):
    exif = Image.Exif()
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.DateTimeOriginal: "2024:05:01 10:00:00"}
    collection.add(encode(np.zeros((8, 8)), "JPEG", exif=exif), id="dated")
    collection.add(picture(0), id="undated")
    dated, undated = collection.get(["dated", "undated"])
    assert dated.metadata["taken"] == "2024-05-01T10:00:00"
    assert "taken" not in undated.metadata


def test_a_region_of_the_query_picture_finds_what_it_shows(families):
    halves = encode(np.hstack([tinted(blobs(1, 25), "red"), tinted(stripes(1, 11, contrast=60), "blue")]))
    for region, family in ((0, 0, 0.5, 1), "red/"), ((0.5, 0, 1, 1), "blue/"):
        hits = families.search(image=halves, region=region, limit=5)
        assert [hit.id.startswith(family) for hit in hits] == [True] * 5


def test_every_sample_is_indexed_and_one_scene_finds_its_other_orientations(collection, image_sets):
    files = [
        file for file in (image_sets / "formats").glob("*/*") if not re.search("LICENSE|README", file.name)
    ]
    report = collection.add_many(lookalike.NewImage(file.read_bytes(), file.name) for file in files)
    assert (report.added, report.failed) == (len(files), [])
    for scene in ("Landscape", "Portrait"):
        ids = {f"{scene}_{orientation}.jpg" for orientation in range(9)}
        for id in ids:
            nearest = [hit.id for hit in collection.search(like=id, limit=9) if hit.id != id]
            assert set(nearest[:8]) == ids - {id}


@reads_memory
def test_a_vast_picture_is_refused_before_memory_is_spent(tmp_path):
    with watched_collection(tmp_path, "--decoding-mib", "100") as (collection, growth):
        for side, remedy in (30_000, "smaller copy"), (15_000, "--decoding-mib"):
            with pytest.raises(lookalike.InvalidInputError, match=remedy) as refusal:
                collection.add(black_png(side), id="vast")
            assert refusal.value.reason == "LIMIT_EXCEEDED"
        assert growth() < 100


@reads_memory
def test_many_large_pictures_stay_within_the_budget(tmp_path):
    content = saved(Image.new("RGB", (5000, 4000), "teal"), "PNG", compress_level=1)  # 76 MiB when decoded
    with watched_collection(tmp_path, "--decoding-mib", "250", "--threads", "12") as (collection, growth):
        report = collection.add_many(lookalike.NewImage(content + bytes(n), str(n)) for n in range(12))
        assert report.added == 12
        assert 70 < growth() < 250
