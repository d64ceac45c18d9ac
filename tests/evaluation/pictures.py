"""Small generated picture folders whose right answers are plain to see."""

import numpy as np
from PIL import Image

COLOURS = {"red": (210, 40, 40), "green": (40, 190, 60), "blue": (40, 60, 220)}
SIDE = 96


def write_classes(folder, **sizes):
    """For each colour a class folder, of stripes in that colour with a direction of their own."""
    random = np.random.default_rng(0)
    rows, columns = np.indices((SIDE, SIDE))
    directions = dict(zip(COLOURS, (rows, columns, rows + columns), strict=True))
    for name, size in sizes.items():
        (folder / name).mkdir(parents=True)
        for number in range(size):
            stripes = 0.6 + 0.4 * ((directions[name] + number) // 6 % 2)
            pixels = stripes[..., None] * COLOURS[name] + random.normal(0, 4, (SIDE, SIDE, 3))
            Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(folder / name / f"{number:02}.png")
    return folder


def write_textures(folder):
    """Random squares and stripes, in three sizes and contrasts. Returns their ratings as CSV."""
    random = np.random.default_rng(0)
    folder.mkdir()
    lines = ["image,coarseness,contrast,directionality"]
    for coarseness, grain in ((1, 2), (3, 8), (5, 32)):
        for contrast, spread in ((1, 20), (3, 60), (5, 125)):
            for directionality in (1, 5):
                cells = random.choice([-1, 1], (256 // grain, 256 // grain))
                if directionality == 5:
                    cells[:] = (-1) ** np.arange(len(cells))
                name = f"t{coarseness}{contrast}{directionality}"
                pixels = 128 + spread * np.kron(cells, np.ones((grain, grain)))
                Image.fromarray(pixels.astype(np.uint8)).save(folder / f"{name}.png")
                lines.append(f"{name},{coarseness},{contrast},{directionality}")
    return "\n".join(lines) + "\n"
