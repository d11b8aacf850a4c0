"""Simulates a ball of water that is thrown into a basin with a post in it, and builds the basin and its camera.

The solver is the material point method of Hu and others, "A Moving Least Squares Material Point Method" (2018). The
surface is a surface net (Gibson, 1998) of the particles' blurred density. It needs NumPy, and some minutes.
"""

import gzip
import itertools
import math
from pathlib import Path

import numpy as np
from models import Glb, cube, paint
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Integers = NDArray[np.int64]

FOLDER = Path(__file__).parent / "splash"
FRAMES = 26
FPS = 30
SUBSTEPS = 28
GRAVITY = 9.81
# The speed of sound, in metres a second. It is far below water's, which allows long steps.
SOUND_SPEED = 14.0
# Lengths are in metres. The basin's floor is at height zero, and its centre on the origin.
CELL = 0.035
BASIN = np.array([2.1, 2.1, 1.68], np.float32)
CORNER = BASIN * np.array([-0.5, 0, -0.5], np.float32)
WATER_DEPTH = 0.245
RIM_HEIGHT = 0.36
RIM_WIDTH = 0.12
POST_CENTRE = (0.56, -0.28)
POST_WIDTH = 0.21
BALL_CENTRE = (-0.55, 1.0, 0.05)
BALL_RADIUS = 0.19
BALL_VELOCITY = (2.0, -4.2, 0)
# Cells round the basin, so that every particle's stencil lies in the grid.
BORDER = 3
SHAPE = tuple(int(side) for side in np.round(BASIN / CELL) + 2 * BORDER + 1)
STENCIL = list(itertools.product(range(3), repeat=3))
# The surface lies where the blurred density is this share of the water's.
SURFACE_DENSITY = 0.3


def to_cells(positions: Floats) -> Floats:
    return ((positions - CORNER) / CELL + BORDER).astype(np.float32)


def is_in_post(positions: Floats) -> NDArray[np.bool]:
    return np.asarray(np.abs(positions[..., ::2] - POST_CENTRE).max(-1) < POST_WIDTH / 2 + 1e-4)


def seed_particles() -> tuple[Floats, Floats]:
    """Positions and velocities, with eight particles to a cell."""
    axes = [np.arange(CELL / 4, side, CELL / 2) for side in BASIN]
    lattice = np.stack(np.meshgrid(*axes), -1).reshape(-1, 3) + CORNER
    # A perfect lattice would tear in stripes. The pool's surface stays level.
    jitter = np.random.default_rng(1).uniform(-CELL / 8, CELL / 8, lattice.shape) * (1, 0, 1)
    points = (lattice + jitter).astype(np.float32)
    is_in_ball = np.linalg.norm(points - BALL_CENTRE, axis=1) < BALL_RADIUS
    is_kept = is_in_ball | ((points[:, 1] < WATER_DEPTH) & ~is_in_post(points))
    velocities = np.where(is_in_ball[:, None], BALL_VELOCITY, 0)
    return points[is_kept], velocities[is_kept].astype(np.float32)


def list_taps(positions: Floats) -> list[tuple[Integers, Floats, Floats]]:
    """For each node round each particle: its index, its quadratic B-spline weight, and the way to it in cells."""
    cells = to_cells(positions)
    first = np.floor(cells - 0.5)
    fraction = cells - first
    weights = (0.5 * (1.5 - fraction) ** 2, 0.75 - (fraction - 1) ** 2, 0.5 * (fraction - 0.5) ** 2)
    start = np.ravel_multi_index(tuple(first.astype(np.int64).T), SHAPE)
    return [
        (
            np.asarray(start + np.ravel_multi_index((x, y, z), SHAPE)),
            weights[x][:, 0] * weights[y][:, 1] * weights[z][:, 2],
            np.array([x, y, z], np.float32) - fraction,
        )
        for x, y, z in STENCIL
    ]


def scatter(nodes: Integers, values: Floats) -> Floats:
    return np.bincount(nodes, values, math.prod(SHAPE)).astype(np.float32)


class Water:
    def __init__(self) -> None:
        self.positions, self.velocities = seed_particles()
        self.gradients = np.zeros((len(self.positions), 3, 3), np.float32)
        self.volumes = np.ones(len(self.positions), np.float32)
        nodes = np.stack(np.meshgrid(*map(np.arange, SHAPE), indexing="ij"), -1).reshape(-1, 3)
        self.at_low_wall = nodes <= BORDER
        self.at_high_wall = nodes >= np.array(SHAPE) - 1 - BORDER
        self.in_post = is_in_post(((nodes - BORDER) * CELL + CORNER).astype(np.float32))

    def step(self, seconds: float) -> None:
        taps = list_taps(self.positions)
        pressure = SOUND_SPEED**2 * (1 - self.volumes)
        stress = (4 * seconds / CELL**2 * pressure)[:, None, None] * np.eye(3, dtype=np.float32)
        affine = (self.gradients + stress) * CELL
        mass = np.zeros(math.prod(SHAPE), np.float32)
        momentum = np.zeros((len(mass), 3), np.float32)
        for nodes, weight, offset in taps:
            mass += scatter(nodes, weight)
            carried = (self.velocities + np.einsum("nij,nj->ni", affine, offset)) * weight[:, None]
            momentum += np.stack([scatter(nodes, part) for part in carried.T], 1)

        grid = momentum / np.maximum(mass, 1e-9)[:, None]
        grid[:, 1] -= GRAVITY * seconds
        grid[(self.at_low_wall & (grid < 0)) | (self.at_high_wall & (grid > 0))] = 0
        grid[self.in_post, ::2] = 0

        self.velocities[:] = 0
        self.gradients[:] = 0
        for nodes, weight, offset in taps:
            share = grid[nodes] * weight[:, None]
            self.velocities += share
            self.gradients += share[:, :, None] * (offset * (4 / CELL))[:, None, :]
        self.positions = np.clip(self.positions + self.velocities * seconds, CORNER, CORNER + BASIN)
        # Water bears no tension.
        self.volumes = np.minimum(self.volumes * (1 + seconds * np.trace(self.gradients, axis1=1, axis2=2)), 1)


def find_surface(positions: Floats) -> tuple[Floats, Integers]:
    """A vertex for each cell that the surface passes through, and a quad for each edge that it crosses."""
    density = np.sum([scatter(nodes, weight) for nodes, weight, _ in list_taps(positions)], 0)
    field = (density / 8 - SURFACE_DENSITY).reshape(SHAPE)
    quads = []
    crossings = []
    for axis in range(3):
        step, one, other = np.roll(np.eye(3, dtype=np.int64), -axis, 0)
        beyond = np.roll(field, -1, axis)
        is_crossed = (field > 0) != (beyond > 0)
        starts = np.argwhere(is_crossed)
        crossings.append(starts + step * (field[is_crossed] / (field - beyond)[is_crossed])[:, None])
        around = [np.ravel_multi_index(tuple((starts - back).T), SHAPE) for back in (one + other, other, 0, one)]
        cells = np.stack(around, 1)
        quads.append(np.where((field[is_crossed] > 0)[:, None], cells, cells[:, ::-1]))

    corners = np.unique(np.concatenate(quads).ravel(), return_inverse=True)[1]
    sums = [np.bincount(corners, np.repeat(part, 4)) for part in np.concatenate(crossings).T]
    vertices = (np.stack(sums, 1) / np.bincount(corners)[:, None] - BORDER) * CELL + CORNER
    return vertices.astype(np.float32), corners.reshape(-1, 4)


def encode_ply(vertices: Floats, quads: Integers) -> bytes:
    """In whole millimetres, which keeps the sample small."""
    faces = np.empty(len(quads), [("count", "u1"), ("corners", "<u2", 4)])
    faces["count"] = 4
    faces["corners"] = quads
    header = (
        f"ply\nformat binary_little_endian 1.0\nelement vertex {len(vertices)}\n"
        "property short x\nproperty short y\nproperty short z\n"
        f"element face {len(quads)}\nproperty list uchar ushort vertex_indices\nend_header\n"
    )
    return header.encode() + np.round(vertices * 1000).astype("<i2").tobytes() + faces.tobytes()


def build_shot() -> bytes:
    glb = Glb()
    stone = glb.add("materials", paint(0xA39A8C))
    width, _, length = (float(side) for side in BASIN)
    boxes = [
        ((0.0, -0.1, 0.0), (12.0, 0.1, 12.0)),
        ((POST_CENTRE[0], 0.0, POST_CENTRE[1]), (POST_WIDTH, 0.95, POST_WIDTH)),
    ]
    for side in (-0.5, 0.5):
        boxes.append(((side * (width + RIM_WIDTH), 0, 0), (RIM_WIDTH, RIM_HEIGHT, length + 2 * RIM_WIDTH)))
        boxes.append(((0, 0, side * (length + RIM_WIDTH)), (width, RIM_HEIGHT, RIM_WIDTH)))
    basin = glb.add("nodes", {"name": "basin", "mesh": glb.mesh(*((cube().moved(*box), stone) for box in boxes))})

    lens = glb.add("cameras", {"type": "perspective", "perspective": {"yfov": 0.62, "znear": 0.05}})
    half_pitch = math.radians(-31) / 2
    placed = {"translation": [0.05, 1.75, 2.3], "rotation": [math.sin(half_pitch), 0, 0, math.cos(half_pitch)]}
    return glb.finish([basin, glb.add("nodes", {"name": "camera", "camera": lens} | placed)])


def main() -> None:
    (FOLDER / "shot.glb").write_bytes(build_shot())
    water = Water()
    for frame in range(FRAMES):
        ply = encode_ply(*find_surface(water.positions))
        (FOLDER / f"frames/water_{frame:02}.ply.gz").write_bytes(gzip.compress(ply, mtime=0))
        for _ in range(SUBSTEPS):
            water.step(1 / FPS / SUBSTEPS)


if __name__ == "__main__":
    main()
