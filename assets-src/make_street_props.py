"""Builds the sample town's props. Each stands on its origin and faces +Z."""

from pathlib import Path

import numpy as np
from models import Json, Shape, barrel, lathe, paint
from pieces import Piece

FOLDER = Path(__file__).with_name("hilltown") / "props"
COLOURS = {
    "iron": 0x23262A, "wood": 0x8A6240, "bark": 0x5A4533, "leaves": 0x5B8C3E, "needles": 0x3C6B45, "red": 0xB8352C,
    "blue": 0x2F5D9B, "green": 0x2E6B4E, "cream": 0xEFE6CF, "yellow": 0xE0B040, "stone": 0xB9B2A4, "clay": 0xA85A40,
    "steel": 0x9AA1A8, "cover": 0x3B3A39, "dark": 0x0E0F11, "blossom": 0xD9486B,
}  # fmt: skip
MATERIALS: dict[str, tuple[Json, str | None]] = {name: (paint(colour, 0.7), None) for name, colour in COLOURS.items()}
MATERIALS["glass"] = (paint(0x34495E, 0.12), None)
MATERIALS["flame"] = (paint(0xFFF0C8, emissiveFactor=[1, 0.8, 0.45]), None)


def lantern(piece: Piece, height: float, ahead: float) -> Piece:
    piece.turned("flame", [(0, 0), (0.11, 0), (0.2, 0.4)], (0, height, ahead), 6)
    return piece.turned("iron", [(0, 0.4), (0.26, 0.4), (0.05, 0.58), (0, 0.7)], (0, height, ahead), 6)


def tree(material: str, crown: list[tuple[float, float]]) -> Piece:
    shape = lathe(crown, 7)
    shifts = np.random.default_rng(len(crown)).normal(0, 0.12, (len(shape.positions), 3))
    rough = [
        (x + a * bool(x or z), y + b * bool(x or z), z + c * bool(x or z))
        for (x, y, z), (a, b, c) in zip(shape.positions, shifts, strict=True)
    ]
    return (
        Piece()
        .turned("bark", [(0.2, -0.2), (0.13, 0.5), (0.1, 3.4)], sides=6)
        .shape(material, Shape(rough, shape.indices))
    )


def bench() -> Piece:
    piece = (
        Piece()
        .box("wood", (-0.85, 0.85), (0.42, 0.47), (-0.2, 0.25))
        .box("wood", (-0.85, 0.85), (0.58, 0.86), (-0.25, -0.2))
    )
    for x in (-0.75, 0.69):
        piece.box("iron", (x, x + 0.06), (-0.1, 0.42), (-0.22, 0.2)).box(
            "iron", (x, x + 0.06), (0.42, 0.8), (-0.28, -0.25)
        )
    return piece.empty("slot_sit", (-0.42, 0.47, 0.08)).empty("slot_sit.001", (0.42, 0.47, 0.08))


def car(colour: str) -> Piece:
    piece = Piece().box(colour, (-0.86, 0.86), (0.25, 0.85), (-2.05, 2.05), (0.96, 0.98))
    piece.box("glass", (-0.8, 0.8), (0.85, 1.36), (-1.5, 0.95), (0.84, 0.62)).box(
        colour, (-0.68, 0.68), (1.36, 1.41), (-1.05, 0.5)
    )
    wheel = lathe([(0, -0.11), (0.32, -0.11), (0.32, 0.11), (0, 0.11)], 10)
    for side in (-1, 1):
        piece.box("cream", (side * 0.6 - 0.15, side * 0.6 + 0.15), (0.58, 0.72), (1.9, 2.06))
        piece.box("blossom", (side * 0.6 - 0.15, side * 0.6 + 0.15), (0.6, 0.72), (-2.06, -1.9))
        for z in (-1.25, 1.3):
            piece.shape(
                "dark", Shape([(y, -x, z) for x, y, z in wheel.positions], wheel.indices).moved((side * 0.78, 0.32, z))
            )
    return piece


def canvas(piece: Piece, colour: str, half: float, back: tuple[float, float], front: tuple[float, float]) -> Piece:
    """Stripes that slope between two heights and depths, with a valance, seen from both sides."""
    edges = np.linspace(-half, half, 8)
    for number, (left, right) in enumerate(zip(edges, edges[1:], strict=False)):
        for high, low in ((back, front), (front, (front[0] - 0.18, front[1]))):
            corners = [(left, *low), (right, *low), (right, *high), (left, *high)]
            stripe = "cream" if number % 2 else colour
            piece.face(stripe, *corners).face(stripe, *corners[::-1])
    return piece


def stall(colour: str) -> Piece:
    piece = canvas(Piece(), colour, 1.4, (2.7, -0.9), (2.25, 1.1)).box("wood", (-1.2, 1.2), (-0.1, 0.85), (0.1, 0.8))
    for x in (-1.3, 1.24):
        piece.box("wood", (x, x + 0.06), (-0.1, 2.66), (-0.86, -0.8)).box(
            "wood", (x, x + 0.06), (-0.1, 2.3), (0.8, 0.86)
        )
    for x, goods in ((-0.75, "yellow"), (0, "leaves"), (0.75, "red")):
        piece.box(goods, (x - 0.3, x + 0.3), (0.85, 1.02), (0.2, 0.7), (0.7, 0.7))
    return piece


def shelter() -> Piece:
    piece = (
        Piece()
        .box("green", (-1.7, 1.7), (2.35, 2.45), (-0.55, 0.75))
        .box("glass", (-1.55, 1.55), (0.3, 2.2), (-0.46, -0.44))
    )
    for x in (-1.62, 1.55):
        piece.box("green", (x, x + 0.07), (-0.1, 2.35), (-0.49, -0.41))
    return piece.box("wood", (-1.2, 1.2), (0.45, 0.5), (-0.44, -0.1)).box(
        "yellow", (1.2, 1.68), (2.45, 2.85), (0.3, 0.35)
    )


def subway() -> Piece:
    """Stairs that go down toward +X, in a well that is 3.6 by 1.1 m."""
    piece = (
        Piece()
        .box("dark", (1.8, 1.95), (-2.2, -0.01), (-0.7, 0.7))
        .box("stone", (1.75, 1.95), (-0.01, 0.95), (-0.5, 0.5))
    )
    for z in (-0.7, 0.5):
        piece.box("stone", (-1.9, 1.95), (-2.2, 0.95), (z, z + 0.2))
    for step in range(12):
        piece.box("stone", (-1.85 + step * 0.305, -1.85 + (step + 1) * 0.305), (-2.3, -0.05 - step * 0.18), (-0.5, 0.5))
    return piece.turned("iron", [(0.04, 0.95), (0.04, 2.6)], (-1.8, 0, 0.6)).box(
        "blue", (-1.84, -1.76), (2.6, 3.15), (0.32, 0.88)
    )


def props() -> dict[str, Piece]:
    post = Piece().turned("iron", [(0.13, -0.1), (0.13, 0.7), (0.06, 0.9), (0.045, 3.7), (0.1, 3.8)])
    bracket = Piece().box("iron", (-0.03, 0.03), (-0.05, 0), (0, 0.42))
    hydrant = Piece().turned("red", [(0.14, -0.05), (0.11, 0.1), (0.11, 0.55), (0.15, 0.6), (0, 0.78)])
    sign = (
        Piece()
        .box("iron", (-0.02, 0.02), (0.6, 0.64), (0, 0.85))
        .box("yellow", (-0.025, 0.025), (0.05, 0.56), (0.22, 0.8))
    )
    chimney = (
        Piece()
        .box("clay", (-0.45, 0.45), (-0.4, 1.7), (-0.3, 0.3))
        .box("stone", (-0.52, 0.52), (1.7, 1.84), (-0.37, 0.37))
    )
    for x in (-0.22, 0.22):
        chimney.turned("clay", [(0.13, 1.84), (0.1, 2.25), (0, 2.2)], (x, 0, 0), 6)
    flowers = (
        Piece()
        .box("wood", (-0.5, 0.5), (-0.16, 0.02), (0.005, 0.22))
        .box("leaves", (-0.48, 0.48), (0.02, 0.12), (0.01, 0.24))
    )
    for x in (-0.33, 0, 0.33):
        flowers.turned("blossom", [(0, 0.08), (0.14, 0.16), (0, 0.27)], (x, 0, 0.15), 5)
    return {
        "lamp": lantern(post, 3.8, 0),
        "wall-lamp": lantern(bracket, 0, 0.36),
        "tree": tree("leaves", [(0, 2.6), (1.2, 3), (1.7, 4.3), (1.3, 5.6), (0, 6.3)]),
        "pine": tree("needles", [(0, 2.4), (1.9, 2.4), (0.8, 4.4), (1.4, 4.3), (0.4, 6.2), (0.8, 6.1), (0, 8)]),
        "bench": bench(),
        "bin": Piece().turned("green", [(0.2, -0.05), (0.25, 0.8), (0.27, 0.85), (0, 0.98)]),
        "hydrant": hydrant.box("steel", (-0.19, 0.19), (0.38, 0.48), (-0.05, 0.05)),
        "bus-stop": shelter(),
        "subway": subway(),
        "manhole": Piece().turned("cover", [(0.42, 0), (0, 0.005)], sides=12),
        "sign": sign,
        "chimney": chimney,
        "flowers": flowers,
        "barrel": Piece().shape("wood", barrel().moved((0, -0.05, 0), (0.62, 0.95, 0.62))),
        "crate": Piece().box("wood", (-0.3, 0.3), (-0.03, 0.55), (-0.3, 0.3)),
        "vent": Piece()
        .box("steel", (-0.6, 0.6), (0, 0.8), (-0.45, 0.45))
        .turned("cover", [(0.33, 0.8), (0.33, 0.9), (0, 0.9)]),
        **{f"car-{colour}": car(colour) for colour in ("red", "blue", "cream")},
        **{f"awning-{colour}": canvas(Piece(), colour, 1.05, (0.1, 0), (-0.3, 0.95)) for colour in ("red", "green")},
        **{f"stall-{colour}": stall(colour) for colour in ("red", "blue")},
    }


if __name__ == "__main__":
    for name, piece in props().items():
        piece.save(FOLDER / f"{name}.glb", MATERIALS)
