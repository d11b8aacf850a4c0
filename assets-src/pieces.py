"""Small models of boxes, beams and turned shapes, with flat faces and textures that are laid on in metres."""

import itertools
import math
from pathlib import Path

import numpy as np
from models import Glb, Json, Shape, Triple, cube, lathe

Span = tuple[float, float]
TEXTURE_SIZE = 3.0


class Piece:
    """Faces by the name of their material, and empty nodes."""

    def __init__(self) -> None:
        self.faces: dict[str, list[list[Triple]]] = {}
        self.empties: list[tuple[str, Triple]] = []

    def face(self, material: str, *corners: Triple) -> "Piece":
        self.faces.setdefault(material, []).append(list(corners))
        return self

    def panel(self, material: str, x: Span, y: Span, z: float = 0) -> "Piece":
        """A rectangle that faces +Z."""
        return self.face(material, (x[0], y[0], z), (x[1], y[0], z), (x[1], y[1], z), (x[0], y[1], z))

    def shape(self, material: str, shape: Shape) -> "Piece":
        for corners in zip(*[iter(shape.indices)] * 3, strict=True):
            self.face(material, *(shape.positions[corner] for corner in corners))
        return self

    def box(self, material: str, x: Span, y: Span, z: Span, top: Span = (1, 1)) -> "Piece":
        """One that starts at the wall has no back."""
        shape = cube(top).moved((sum(x) / 2, y[0], sum(z) / 2), (x[1] - x[0], y[1] - y[0], z[1] - z[0]))
        for first in range(0, len(shape.indices), 6):
            corners = [shape.positions[shape.indices[first + step]] for step in (0, 1, 2, 5)]
            if not (z[0] == 0 and all(abs(corner[2]) < 1e-9 for corner in corners)):
                self.face(material, *corners)
        return self

    def turned(self, material: str, profile: list[Span], at: Triple = (0, 0, 0), sides: int = 8) -> "Piece":
        return self.shape(material, lathe(profile, sides).moved(at))

    def brace(self, material: str, start: Span, end: Span, width: float, depth: float) -> "Piece":
        """A slanting beam on the wall, cut level at both ends."""
        half = width / 2
        front = [
            (start[0] - half, start[1]),
            (start[0] + half, start[1]),
            (end[0] + half, end[1]),
            (end[0] - half, end[1]),
        ]
        self.face(material, *((x, y, depth) for x, y in front))
        for a, b in (front[1:3], (front[3], front[0])):
            self.face(material, (*a, 0), (*b, 0), (*b, depth), (*a, depth))
        return self

    def wall(self, material: str, width: float, height: float, x: Span, y: Span, depth: float) -> "Piece":
        """With one opening, and the reveals round it."""
        self.panel(material, (-width / 2, x[0]), (0, height)).panel(material, (x[1], width / 2), (0, height))
        self.panel(material, x, (0, y[0])).panel(material, x, (y[1], height))
        ring = [(x[0], y[0]), (x[1], y[0]), (x[1], y[1]), (x[0], y[1])]
        for a, b in itertools.pairwise(ring + ring[:1]):
            self.face(material, (*a, 0), (*b, 0), (*b, -depth), (*a, -depth))
        return self

    def glazing(self, frame: str, x: Span, y: Span, z: float, panes: tuple[int, int], bar: float = 0.06) -> "Piece":
        """Panes and the bars between them, in one plane."""
        xs, ys = (
            np.linspace(low + bar / 2, high - bar / 2, count + 1)
            for (low, high), count in zip((x, y), panes, strict=True)
        )
        for at in xs:
            self.panel(frame, (at - bar / 2, at + bar / 2), y, z)
        for left, right in itertools.pairwise(xs):
            across = (left + bar / 2, right - bar / 2)
            for at in ys:
                self.panel(frame, across, (at - bar / 2, at + bar / 2), z)
            for low, high in itertools.pairwise(ys):
                self.panel("glass", across, (low + bar / 2, high - bar / 2), z)
        return self

    def empty(self, name: str, at: Triple) -> "Piece":
        self.empties.append((name, at))
        return self

    def save(self, path: Path, materials: dict[str, tuple[Json, str | None]]) -> None:
        """Each material may name a file in ../textures."""
        glb = Glb()
        primitives = []
        for name, faces in self.faces.items():
            material, texture = materials[name]
            if texture:
                image = glb.add("images", {"uri": f"../textures/{texture}.png"})
                slot = {"baseColorTexture": {"index": glb.add("textures", {"source": image})}}
                material = material | {"pbrMetallicRoughness": material["pbrMetallicRoughness"] | slot}
            shape, normals = flat_shaded(faces, texture is not None)
            primitives.append(glb.primitive(shape, glb.add("materials", {"name": name} | material)))
            primitives[-1]["attributes"]["NORMAL"] = glb.floats(normals)
        nodes = [glb.add("nodes", {"name": path.stem, "mesh": glb.add("meshes", {"primitives": primitives})})]
        nodes += [glb.add("nodes", {"name": name, "translation": at}) for name, at in self.empties]
        path.write_bytes(glb.finish(nodes))


def flat_shaded(faces: list[list[Triple]], has_uvs: bool) -> tuple[Shape, list[Triple]]:
    shape = Shape([], [])
    normals: list[Triple] = []
    for corners in faces:
        points = np.array(corners, float)
        normal = np.cross(points - points[0], np.roll(points, -1, 0) - points[0]).sum(0)
        if math.hypot(*normal) < 1e-9:
            continue
        normal /= math.hypot(*normal)
        along = np.cross([0, 1, 0], normal) if abs(normal[1]) < 0.999 else np.array([1.0, 0, 0])
        along /= math.hypot(*along)
        first = len(shape.positions)
        shape.positions += corners
        shape.indices += [first + step for last in range(2, len(corners)) for step in (0, last - 1, last)]
        normals += [(normal[0], normal[1], normal[2])] * len(corners)
        if has_uvs:
            shape.uvs += [
                (it @ along / TEXTURE_SIZE + 0.5, -it @ np.cross(normal, along) / TEXTURE_SIZE) for it in points
            ]
    return shape, normals
