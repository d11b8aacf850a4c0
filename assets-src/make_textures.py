"""Draws the particle and foliage samples. Needs numpy."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pictures import png

HERE = Path(__file__).parent
SIZE = 256
Field = NDArray[np.float64]
Y, X = (np.mgrid[:SIZE, :SIZE] + 0.5) / SIZE


def write_png(path: Path, *channels: Field | float) -> None:
    texels = np.stack([np.broadcast_to(channel, X.shape) for channel in channels], -1)
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(png((texels.clip(0, 1) * 255).round().astype(np.uint8)))


def froth(random: np.random.Generator) -> None:
    """A puff of bubbles: bright thin rims around dark middles."""
    rims = np.zeros_like(X)
    for _ in range(900):
        (x, y), radius = random.normal(0.5, 0.16, 2), 0.006 + random.exponential(0.009)
        distance = np.hypot(X - x, Y - y) - radius
        rims = np.maximum(np.where(distance < 0, rims * 0.3, rims), 1 - abs(distance) * SIZE / 1.2)
    fade = (3.4 - np.hypot(X - 0.5, Y - 0.5) * 7).clip(0, 1)
    write_png(HERE / "particles/froth.png", 0.7 + 0.3 * rims, 0.85 + 0.15 * rims, 1.0, rims * fade)


def sparkle(random: np.random.Generator) -> None:
    """A flipbook of 2 x 2 cells in which sparks fly apart and cool."""
    glow, heat = np.zeros_like(X), np.zeros_like(X)
    directions = random.normal(0, 1, (260, 2)).clip(-2.4, 2.4)
    for cell in range(4):
        centre = np.array([cell % 2, cell // 2]) * 0.5 + 0.25
        for x, y in centre + directions * 0.024 * (cell + 1):
            spark = (1.6 - np.hypot(X - x, Y - y) * SIZE).clip(0, 1)
            glow, heat = np.maximum(glow, spark), np.maximum(heat, spark * random.uniform(0.4, 1) * (1 - cell / 5))
    write_png(HERE / "particles/sparkle.png", glow > 0, (0.3 + heat) * (glow > 0), heat**3, glow)


def fern(random: np.random.Generator) -> None:
    """A frond of thin leaflets, which an averaged chain would thin out."""
    alpha, shade = np.zeros_like(X), np.zeros_like(X)

    def blade(x: float, y: float, angle: float, length: float, width: float) -> None:
        along = ((X - x) * np.sin(angle) - (Y - y) * np.cos(angle)) / length
        across = abs((X - x) * np.cos(angle) + (Y - y) * np.sin(angle))
        inside = ((4 * width * along * (1 - along) - across) * SIZE + 0.5).clip(0, 1) * (abs(along - 0.5) < 0.5)
        shade[inside > alpha] = random.uniform(0.6, 1)
        np.maximum(alpha, inside, out=alpha)

    blade(0.5, 1.2, 0, 1.17, 0.008)
    for y in np.linspace(0.12, 0.92, 12):
        for side in (-1, 1):
            angle, length = side * 1.2, 0.08 + 0.42 * y * (1.25 - y) / 0.39
            blade(0.5, y, angle, length, 0.004)
            for step in np.arange(0.02, length, 0.022):
                for turn in (-0.9, 0.9):
                    reach = 0.012 + 0.034 * (1 - step / length)
                    blade(0.5 + step * np.sin(angle), y - step * np.cos(angle), angle + turn, reach, 0.005)
    write_png(HERE / "foliage/fern.png", 0.3 * shade, 0.62 * shade, 0.18 * shade, alpha)


if __name__ == "__main__":
    for draw in (froth, sparkle, fern):
        draw(np.random.default_rng(1))
