"""A level that is blocked out with boxes."""

from models import Glb, Json, Triple, cube

WALL = 0.3


class Boxes:
    def __init__(self, materials: dict[str, Json]) -> None:
        self.glb = Glb()
        self.nodes: list[int] = []
        self.materials = {name: self.glb.add("materials", it | {"name": name}) for name, it in materials.items()}
        self.meshes = {name: self.glb.mesh((cube(), number)) for name, number in self.materials.items()}

    def add(self, node: Json) -> None:
        self.nodes.append(self.glb.add("nodes", node))

    def box(self, name: str, low: Triple, high: Triple, mesh: str = "stone", **extras: object) -> None:
        at = [round(it, 3) for it in ((low[0] + high[0]) / 2, low[1], (low[2] + high[2]) / 2)]
        size = [round(end - start, 3) for start, end in zip(low, high, strict=True)]
        node = {"name": name, "mesh": self.meshes[mesh], "translation": at, "scale": size}
        self.add(node | {"extras": extras} if extras else node)

    def wall(self, z: float, ends: tuple[float, float], top: float, *openings: tuple[float, float, float]) -> None:
        """Along X. Each opening is its start, its end and its height."""
        start = ends[0]
        for left, right, height in [*openings, (ends[1], ends[1], top)]:
            self.box("wall", (start, 0, z), (left, top, z + WALL))
            if height < top:
                self.box("lintel", (left, height, z), (right, top, z + WALL))
            start = right
