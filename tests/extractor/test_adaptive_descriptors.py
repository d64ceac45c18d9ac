import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import logm

from lookalike_services.extractor.descriptors.covariance import FLOOR, log_covariance
from lookalike_services.extractor.descriptors.filters import responses
from lookalike_services.extractor.descriptors.palette import palette
from lookalike_services.extractor.descriptors.perceived import perceived
from lookalike_services.extractor.scaling import pyramid
from tests.extractor.pictures import described, grain, stripes


def looks(grey):
    return perceived(pyramid(grey))


@pytest.mark.parametrize("side", [1, 2, 8, 16])
@pytest.mark.parametrize("grey", [grain((32, 48)), np.uint8(np.indices((32, 48))[1] // 2 % 2 * 255)])
def test_filter_responses_match_opencv(grey, side):
    across, down = cv2.Sobel(grey, cv2.CV_64F, 1, 0) / 8, cv2.Sobel(grey, cv2.CV_64F, 0, 1) / 8
    diagonals = (across + down) / 2**0.5, (across - down) / 2**0.5
    expected = np.abs([across, down, *diagonals, cv2.Laplacian(grey, cv2.CV_64F) / 4])
    pooled = expected.reshape(5, 32 // side, side, 48 // side, side).mean(axis=(2, 4))
    assert_allclose(responses(grey, pooled.shape[1:]), pooled, rtol=1e-5)


def test_cells_must_tile_the_plane():
    with pytest.raises(ValueError, match="square cells"):
        responses(grain((32, 48)), (5, 5))


def test_log_covariances_are_apart_by_the_frobenius_norm():
    first, second = np.random.default_rng(0).normal(size=(2, 4, 5, 5)).astype(np.float32)
    matrices = [logm(np.cov(p.reshape(4, -1), bias=True) + FLOOR * np.eye(4)) for p in (first, second)]
    distance = np.linalg.norm(log_covariance(first) - log_covariance(second))
    assert distance == pytest.approx(np.linalg.norm(matrices[0] - matrices[1]), rel=0.01)


def test_the_palette_tells_patches_from_specks():
    red, black = np.uint8([0, 255, 255]), np.uint8([90, 255, 0])
    y, x = np.indices((10, 10, 1))[:2]
    patches, specks = (palette(np.where(mask, red, black)).reshape(80, 2) for mask in (x < 5, (x + y) % 2))
    assert_allclose((patches[[0, 13]] / 255) ** 4, [[1 / 8, 3 / 8]] * 2, atol=0.005)
    assert_allclose((specks[[0, 13]] / 255) ** 4, [[1 / 2, 0]] * 2, atol=0.005)


def test_a_mirror_image_has_the_same_colours():
    pixels = grain((128, 128, 3), 4)
    original, mirrored = described([pixels, pixels[:, ::-1]])
    assert_allclose(mirrored["palette"], original["palette"])
    assert_allclose(mirrored["colour_covariance"], original["colour_covariance"], atol=0.02)


def test_contrast_rises_without_moving_the_other_scales():
    faint, strong = looks(grain((256, 256), 2, 10)), looks(grain((256, 256), 2, 40))
    assert_allclose([faint[1], strong[1]], [10 / 127.5, 40 / 127.5], rtol=0.02)
    assert_allclose(faint[[0, 2]], strong[[0, 2]], atol=0.03)


@pytest.mark.parametrize("shape", [(256, 256), (200, 600)])
@pytest.mark.parametrize("degrees", [0, 20, 45, 90])
def test_stripes_are_more_directional_than_a_grid_and_a_grid_than_grain(shape, degrees):
    lines = stripes(shape, 10, degrees)
    grid = lines // 2 + stripes(shape, 10, degrees + 90) // 2
    assert looks(lines)[2] > looks(grid)[2] > 0.6
    assert looks(grain(shape, 2))[2] < 0.15


def test_the_scales_ignore_resolution_and_quarter_turns():
    grey = grain((480, 640), 4) // 2 + stripes((480, 640), 40, 30) // 2
    assert_allclose(looks(cv2.resize(grey, (320, 240))), looks(grey), atol=0.02)
    assert_allclose(looks(np.rot90(grey)), looks(grey), atol=0.01)
