"""Builds the sample town's two kits, brick and timber, and draws their textures."""

from pathlib import Path

import numpy as np
from models import Json, paint
from numpy.typing import NDArray
from pictures import png
from pieces import Piece

FOLDER = Path(__file__).with_name("hilltown")
MATERIALS: dict[str, tuple[Json, str | None]] = {
    "brick": (paint(0xC4705A), "bricks"),
    "ashlar": (paint(0xCFC4B0), "ashlar"),
    "trim": (paint(0xE6DFD0), None),
    "sash": (paint(0xF4F2EC, 0.6), None),
    "glass": (paint(0x34495E, 0.12), None),
    "paintwork": (paint(0x24503F, 0.5), None),
    "iron": (paint(0x23262A, 0.5), None),
    "slate": (paint(0x707C8C, 0.7), "tiles"),
    "felt": (paint(0x8A8782), "plaster"),
    "plaster": (paint(0xF5EBD7), "plaster"),
    "rubble": (paint(0xC2B49C), "rubble"),
    "oak": (paint(0x573C2A), None),
    "shutter": (paint(0x4F7A5B, 0.7), None),
    "tile": (paint(0xCB6F48), "tiles"),
}
BAY = (-1.5, 1.5)


def courses(side: int, columns: int, rows: int, joint: float, variety: float) -> tuple[NDArray[np.float64], ...]:
    """For stones in a running bond: each one's shade, where the joints are, and how far down its row each texel is."""
    u, v = np.meshgrid(*[(np.arange(side) + 0.5) / side] * 2)
    row = np.floor(v * rows).astype(int)
    across = u * columns + row % 2 / 2
    shades = 1 - variety * np.random.default_rng(rows).random((rows, columns))
    inside = np.minimum(np.minimum(across % 1, -across % 1) / columns, np.minimum(v * rows % 1, -v * rows % 1) / rows)
    return shades[row, np.floor(across).astype(int) % columns], np.clip(1.5 - inside / joint, 0, 1), v * rows % 1


def textures() -> dict[str, NDArray[np.float64]]:
    """Grey, so that a style can give them any colour. Each is 3 m across."""
    brick, mortar, _ = courses(512, 12, 40, 0.0017, 0.2)
    block, seam, _ = courses(256, 4, 10, 0.003, 0.08)
    stone, gap, _ = courses(256, 7, 12, 0.005, 0.22)
    tile, lap, down = courses(256, 12, 12, 0.003, 0.2)
    frequency = np.hypot(*np.meshgrid(*[np.fft.fftfreq(128)] * 2)) + 0.02
    mottle = np.fft.ifft2(np.fft.fft2(np.random.default_rng(1).normal(size=(128, 128))) / frequency).real
    return {
        "bricks": brick * 0.84 * (1 - mortar) + mortar,
        "ashlar": block * (1 - 0.25 * seam),
        "rubble": stone * (1 - 0.3 * gap),
        "tiles": tile * (0.72 + 0.28 * np.round(down * 4) / 4) * (1 - 0.3 * lap),
        "plaster": 0.96 + 0.012 * mottle / mottle.std(),
    }


def sash(piece: Piece, width: float, height: float, half: float, sill: float, head: float) -> Piece:
    piece.wall("brick", width, height, (-half, half), (sill, head), 0.14)
    piece.glazing("sash", (-half, half), (sill, head), -0.14, (round(half * 3.4), 2), 0.07)
    piece.box("trim", (-half - 0.12, half + 0.12), (sill - 0.1, sill - 0.005), (0, 0.1))
    return piece.box("trim", (-half - 0.15, half + 0.15), (head + 0.005, head + 0.24), (0, 0.04))


def street_floor() -> Piece:
    return Piece().box("trim", BAY, (3.42, 3.6), (0, 0.07))


def brick_door() -> Piece:
    door = street_floor().wall("brick", 3, 3.6, (-0.6, 0.6), (0, 2.8), 0.2)
    door.panel("paintwork", (-0.6, 0.6), (0, 2.2), -0.2).glazing("sash", (-0.6, 0.6), (2.2, 2.8), -0.2, (3, 1))
    for x in ((-0.46, -0.07), (0.07, 0.46)):
        door.box("paintwork", x, (0.25, 0.9), (-0.21, -0.17)).box("paintwork", x, (1.1, 2), (-0.21, -0.17))
    for x in ((-0.85, -0.605), (0.605, 0.85)):
        door.box("trim", x, (0, 2.805), (0, 0.08))
    return door.box("trim", (-0.98, 0.98), (2.805, 3.05), (0, 0.16)).empty("magnet_sign", (1.22, 2.6, 0))


def brick_shop() -> Piece:
    shop = street_floor().wall("brick", 3, 3.6, (-1.35, 1.35), (0, 2.75), 0.12)
    shop.panel("paintwork", (-1.35, 1.35), (0, 0.6), -0.12).glazing(
        "paintwork", (-1.35, 1.35), (2.25, 2.75), -0.12, (6, 1)
    )
    shop.glazing("paintwork", (-1.35, 1.35), (0.6, 2.25), -0.12, (2, 1), 0.09)
    return shop.box("paintwork", BAY, (2.755, 3.25), (0, 0.09)).empty("magnet_awning", (0, 2.75, 0.09))


def arch(material: str, height: float) -> Piece:
    piece = Piece()
    turns = np.linspace(np.pi, 0, 9)
    curve = [(1.25 * np.cos(turn), height - 1.2 + 0.8 * np.sin(turn)) for turn in turns]
    outline = [(-1.5, 0.0), (-1.25, 0.0), *curve, (1.25, 0.0), (1.5, 0.0)]
    for a, b in zip(outline, outline[1:], strict=False):
        piece.face(material, (*a, 0), (*b, 0), (b[0], height, 0), (a[0], height, 0))
        piece.face(material, (*b, 0), (*a, 0), (*a, -0.4), (*b, -0.4))
        piece.face(material, (*b, -0.4), (*a, -0.4), (a[0], height, -0.4), (b[0], height, -0.4))
    return piece


def roof(material: str, rise: float) -> Piece:
    return Piece().face(material, (-1.5, 0, 0), (1.5, 0, 0), (1.5, rise, -3.1), (-1.5, rise, -3.1))


def railing() -> Piece:
    piece = Piece().box("ashlar", (-1, 1), (0, 0.4), (-0.25, -0.01)).box("iron", (-1, 1), (1.05, 1.09), (-0.15, -0.11))
    for x in np.arange(-0.9, 1, 0.2):
        piece.turned("iron", [(0.018, 0.4), (0.018, 1.16), (0, 1.25)], (x, 0, -0.13), 3)
    return piece


def brick() -> dict[str, Piece]:
    cornice = Piece().panel("brick", BAY, (0, 0.2)).box("trim", BAY, (0.2, 0.38), (0, 0.08))
    cornice.box("trim", BAY, (0.38, 0.5), (0, 0.2)).box("trim", BAY, (0.5, 0.6), (0, 0.32))
    basement = Piece().wall("ashlar", 3, 2.4, (-0.5, 0.5), (1.6, 2.15), 0.14)
    return {
        "wall": Piece().panel("brick", BAY, (0, 3)),
        "window": sash(Piece(), 3, 3, 0.6, 0.75, 2.5).empty("magnet_sill", (0, 0.75, 0.1)),
        "window-wide": sash(Piece(), 3, 3, 0.95, 0.75, 2.5),
        "window-narrow": sash(Piece(), 2, 3, 0.45, 0.75, 2.5),
        "ground-wall": street_floor().panel("brick", BAY, (0, 3.6)),
        "ground-window": sash(street_floor(), 3, 3.6, 0.6, 1, 2.8),
        "ground-narrow": sash(Piece().box("trim", (-1, 1), (3.42, 3.6), (0, 0.07)), 2, 3.6, 0.45, 1, 2.8),
        "door": brick_door(),
        "shop": brick_shop(),
        "passage": arch("ashlar", 3.6),
        "basement": basement.glazing("iron", (-0.5, 0.5), (1.6, 2.15), -0.14, (4, 1), 0.04),
        "column": Piece().box("ashlar", (-0.2, 0.2), (0, 3), (0, 0.1)),
        "cornice": cornice,
        "railing": railing(),
        "roof": roof("slate", 2),
        "roof-flat": roof("felt", 0),
    }


def framed(piece: Piece) -> Piece:
    """The beams round a bay of 2.4 m. Its posts are halves, which its neighbours complete."""
    piece.box("oak", (-1.2, 1.2), (0, 0.22), (0, 0.09)).box("oak", (-1.2, 1.2), (2.66, 2.8), (0, 0.05))
    return piece.box("oak", (-1.2, -1.12), (0.22, 2.66), (0, 0.04)).box("oak", (1.12, 1.2), (0.22, 2.66), (0, 0.04))


def casement(material: str, height: float, sill: float) -> Piece:
    head = sill + 1.25
    piece = Piece().wall(material, 2.4, height, (-0.5, 0.5), (sill, head), 0.1)
    piece.glazing("sash", (-0.5, 0.5), (sill, head), -0.1, (2, 3), 0.05)
    piece.box("shutter", (-1, -0.52), (sill, head), (0, 0.06)).box("shutter", (0.52, 1), (sill, head), (0, 0.06))
    return piece.box(
        "oak", (-1.12, 1.12) if material == "plaster" else (-0.7, 0.7), (sill - 0.13, sill - 0.005), (0, 0.07)
    )


def timber() -> dict[str, Piece]:
    bay = (-1.2, 1.2)
    braced = framed(Piece().panel("plaster", bay, (0, 2.8)))
    braced.brace("oak", (-1, 0.22), (1, 2.66), 0.2, 0.035).brace("oak", (1, 0.22), (-1, 2.66), 0.2, 0.022)
    window = framed(casement("plaster", 2.8, 1.05)).empty("magnet_sill", (0, 1.05, 0.07))
    window.brace("oak", (-0.9, 0.22), (-0.3, 0.92), 0.17, 0.03).brace("oak", (0.9, 0.22), (0.3, 0.92), 0.17, 0.03)
    door = Piece().wall("rubble", 2.4, 3, (-0.58, 0.58), (0, 2.15), 0.18).panel("oak", (-0.58, 0.58), (0, 2.15), -0.18)
    door.box("oak", (-0.85, 0.85), (2.155, 2.4), (0, 0.06)).empty("magnet_sign", (1, 2.4, 0))
    for y in (0.4, 1.65):
        door.box("iron", (-0.57, 0.3), (y, y + 0.07), (-0.19, -0.16))
    shop = (
        Piece()
        .wall("rubble", 2.4, 3, (-0.95, 0.95), (0.7, 2.3), 0.14)
        .glazing("oak", (-0.95, 0.95), (0.7, 2.3), -0.14, (4, 3))
    )
    fence = (
        Piece().box("trim", (-1, 1), (0.3, 0.38), (-0.08, -0.035)).box("trim", (-1, 1), (0.7, 0.78), (-0.08, -0.035))
    )
    for x in np.arange(-0.875, 1, 0.25):
        fence.box("trim", (x - 0.06, x + 0.06), (0, 1), (-0.03, -0.01))
    return {
        "wall": framed(Piece().panel("plaster", bay, (0, 2.8))),
        "braced": braced,
        "window": window,
        "ground-wall": Piece().panel("rubble", bay, (0, 3)),
        "ground-window": casement("rubble", 3, 0.95),
        "door": door,
        "shop": shop.box("oak", (-1.1, 1.1), (2.305, 2.55), (0, 0.06)).empty("magnet_awning", (0, 2.62, 0.06)),
        "passage": arch("rubble", 3),
        "basement": Piece().panel("rubble", bay, (0, 3)),
        "post": Piece().box("oak", (-0.12, 0.12), (0, 2.8), (-0.12, 0.12)),
        "fence": fence,
        "roof": roof("tile", 3),
    }


def main() -> None:
    for name, shades in textures().items():
        (FOLDER / "textures" / f"{name}.png").write_bytes(
            png(np.round(shades.clip(0, 1) * 255).astype(np.uint8)[..., None])
        )
    for kit, pieces in (("brick", brick()), ("timber", timber())):
        for name, piece in pieces.items():
            piece.save(FOLDER / kit / f"{name}.glb", MATERIALS)


if __name__ == "__main__":
    main()
