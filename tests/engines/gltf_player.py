"""Plays a GLB as the glTF specification says, to compare an engine with."""

import json
import struct
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.float64]

COMPONENT_TYPES = {5121: np.uint8, 5122: np.int16, 5123: np.uint16, 5125: np.uint32, 5126: np.float32}
WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
JSON_OFFSET = 20
CHUNK_HEADER_BYTES = 8


def slerp(start: Numbers, end: Numbers, share: float) -> Numbers:
    start = start / np.linalg.norm(start)
    end = end / np.linalg.norm(end) * (1 if start @ end >= 0 else -1)
    angle = np.arccos(np.minimum(start @ end, 1)) / np.pi
    weights = [part * np.sinc(part * angle) / np.sinc(angle) for part in (1 - share, share)]
    return np.asarray(weights[0] * start + weights[1] * end)


def local_matrix(node: dict[str, Any]) -> Numbers:
    *axis, w = node.get("rotation", [0, 0, 0, 1])
    cross = np.cross(np.eye(3), axis)
    matrix = np.eye(4)
    matrix[:3, :3] = (np.eye(3) + 2 * w * cross + 2 * cross @ cross) * node.get("scale", 1)
    matrix[:3, 3] = node.get("translation", 0)
    return matrix


class Player:
    def __init__(self, path: Path) -> None:
        content = path.read_bytes()
        end = JSON_OFFSET + struct.unpack_from("<I", content, 12)[0]
        self.gltf: dict[str, Any] = json.loads(content[JSON_OFFSET:end])
        self.buffer = content[end + CHUNK_HEADER_BYTES :]

    def read(self, index: int) -> Numbers:
        accessor = self.gltf["accessors"][index]
        view = self.gltf["bufferViews"][accessor["bufferView"]]
        kind = np.dtype(COMPONENT_TYPES[accessor["componentType"]])
        width = WIDTHS[accessor["type"]]
        offset = view.get("byteOffset", 0) + accessor.get("byteOffset", 0)
        strides = (view.get("byteStride", width * kind.itemsize), kind.itemsize)
        numbers = np.ndarray((accessor["count"], width), kind, self.buffer, offset, strides).astype(np.float64)
        return numbers / np.iinfo(kind.str).max if accessor.get("normalized") else numbers

    def span_seconds(self) -> tuple[float, float]:
        inputs = [self.gltf["accessors"][sampler["input"]] for sampler in self.gltf["animations"][0]["samplers"]]
        return min(it["min"][0] for it in inputs), max(it["max"][0] for it in inputs)

    def posed_nodes(self, seconds: float) -> list[dict[str, Any]]:
        nodes = [dict(node) for node in self.gltf["nodes"]]
        animation = self.gltf["animations"][0]
        for channel in animation["channels"]:
            sampler = animation["samplers"][channel["sampler"]]
            times = self.read(sampler["input"])[:, 0]
            place = float(np.interp(seconds, times, np.arange(len(times))))
            start, end = self.read(sampler["output"])[[int(place), int(np.ceil(place))]]
            share = 0 if sampler.get("interpolation") == "STEP" else place % 1
            path = channel["target"]["path"]
            value = slerp(start, end, share) if path == "rotation" else start + (end - start) * share
            nodes[channel["target"]["node"]][path] = value
        return nodes

    def points(self, seconds: float) -> Numbers:
        """Every vertex that is drawn, and for each emitter its origin and the tip of its Y axis."""
        nodes = self.posed_nodes(seconds)
        world = {}
        pending = [(root, np.eye(4)) for root in self.gltf["scenes"][0]["nodes"]]
        for index, parent in pending:
            world[index] = parent @ local_matrix(nodes[index])
            pending += [(child, world[index]) for child in nodes[index].get("children", [])]

        points = []
        for index, matrix in world.items():
            node = nodes[index]
            if "emitter" in node.get("extras", {}):
                points.append(np.array([matrix[:3, 3], matrix[:3, 3] + matrix[:3, 1]]))
            if "mesh" in node and matrix[:3, :3].any():
                primitives = self.gltf["meshes"][node["mesh"]]["primitives"]
                points += [self.place(primitive, node, matrix, world) for primitive in primitives]
        return np.concatenate(points)

    def place(
        self, primitive: dict[str, Any], node: dict[str, Any], matrix: Numbers, world: dict[int, Numbers]
    ) -> Numbers:
        attributes = primitive["attributes"]
        positions = self.read(attributes["POSITION"])
        for target, weight in zip(primitive.get("targets", []), node.get("weights", []), strict=False):
            positions += self.read(target["POSITION"]) * weight
        matrices = np.broadcast_to(matrix, (len(positions), 4, 4))
        if "skin" in node:
            skin = self.gltf["skins"][node["skin"]]
            inverse_binds = self.read(skin["inverseBindMatrices"]).reshape(-1, 4, 4).transpose(0, 2, 1)
            joints = np.array([world[joint] for joint in skin["joints"]]) @ inverse_binds
            used = joints[self.read(attributes["JOINTS_0"]).astype(int)]
            matrices = np.einsum("vj,vjab->vab", self.read(attributes["WEIGHTS_0"]), used)
        placed = np.einsum("vab,vb->va", matrices[:, :3, :3], positions) + matrices[:, :3, 3]
        return np.asarray(placed[np.unique(self.read(primitive["indices"]).astype(int))])
