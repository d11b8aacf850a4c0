"""Seeds in the formats of models. Between them they use every feature that is read."""

import base64
import json
import struct
from collections.abc import Iterator
from typing import Any

Json = dict[str, Any]
TRIANGLE = struct.pack("<9f", 0, 0, 0, 1, 0, 0, 0, 1, 0)
U8, I16, U16, FLOAT = 5121, 5122, 5123, 5126
ELEMENT_TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}


class Gltf:
    """It starts as one triangle."""

    def __init__(self) -> None:
        self.binary = b""
        self.json: Json = {"asset": {"version": "2.0"}, "buffers": [{}], "bufferViews": [], "accessors": []}
        self.primitive: Json = {"attributes": {"POSITION": self.accessor(TRIANGLE, FLOAT, 3)}}
        self.json |= {"meshes": [{"primitives": [self.primitive]}], "nodes": [{"mesh": 0}]}

    def view(self, data: bytes) -> int:
        self.json["bufferViews"].append({"buffer": 0, "byteOffset": len(self.binary), "byteLength": len(data)})
        self.binary += data + bytes(-len(data) % 4)
        return len(self.json["bufferViews"]) - 1

    def accessor(self, data: bytes, component: int, width: int, count: int = 3, **more: Any) -> int:
        layout = {"componentType": component, "type": ELEMENT_TYPES[width], "count": count}
        self.json["accessors"].append({"bufferView": self.view(data), **layout, **more})
        return len(self.json["accessors"]) - 1

    def floats(self, values: list[float], width: int) -> int:
        return self.accessor(struct.pack(f"<{len(values)}f", *values), FLOAT, width, len(values) // width)

    def mark_as_meshopt(self, mode: str, stride: int, name: str = "NONE") -> None:
        view = self.json["bufferViews"][-1]
        layout = {**view, "mode": mode, "filter": name, "byteStride": stride, "count": 3}
        view |= {"byteStride": stride, "extensions": {"EXT_meshopt_compression": layout}}

    def text(self) -> bytes:
        return json.dumps(self.json, separators=(",", ":")).encode()

    def parts(self) -> bytes:
        """As the target takes it, to make a GLB of."""
        return self.text() + b"\0" + self.binary

    def glb(self) -> bytes:
        chunks = [(b"JSON", self.text()), (b"BIN\0", self.binary)]
        body = b"".join(struct.pack("<I", len(data)) + kind + data for kind, data in chunks)
        return b"glTF" + struct.pack("<2I", 2, 12 + len(body)) + body

    def embedded(self) -> "Gltf":
        self.json["buffers"] = [{"uri": "data:;base64," + base64.b64encode(self.binary).decode()}]
        return self


def deformed() -> Gltf:
    model = Gltf()
    joints = model.accessor(bytes([0, 1, 0, 0] * 3), U8, 4)
    weights = model.accessor(bytes([128, 127, 0, 0] * 3), U8, 4, normalized=True)
    model.primitive["attributes"] |= {"NORMAL": 0, "TANGENT": 0, "COLOR_0": 0, "JOINTS_0": joints, "WEIGHTS_0": weights}
    model.primitive["targets"] = [{"POSITION": 0, "NORMAL": 0, "TANGENT": 0}]
    binds = model.floats([float(cell % 5 == 0) for cell in range(16)] * 2, 16)
    model.json["skins"] = [{"joints": [1, 2], "inverseBindMatrices": binds}]
    model.json["nodes"] = [{"mesh": 0, "skin": 0, "weights": [0.5]}, {"children": [2], "scale": [1, -2, 1]}, {}]
    return model


def instanced() -> Gltf:
    model = Gltf()
    sparse = {"count": 1, "indices": {"bufferView": model.view(b"\1"), "componentType": U8}, "values": {}}
    model.json["accessors"].append({"componentType": FLOAT, "type": "VEC3", "count": 3, "sparse": sparse})
    model.primitive |= {"mode": 5, "indices": model.accessor(bytes([0, 1, 2]), U8, 1)}
    copies = {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 0, "SCALE": 1}}}
    model.json["nodes"][0]["extensions"] = copies | {"KHR_node_visibility": {"visible": True}}
    model.json |= {"scene": 0, "scenes": [{"nodes": [0]}], "extensionsRequired": ["KHR_materials_sheen"]}
    return model


def with_camera() -> Gltf:
    model = Gltf()
    times = model.floats([0, 2], 1)
    samplers = [
        {"input": times, "output": model.floats([0, 1, 2] * 6, 3), "interpolation": "CUBICSPLINE"},
        {"input": times, "output": model.floats([0, 0, 0, 1, 0, 1, 0, 0], 4), "interpolation": "LINEAR"},
        {"input": times, "output": model.floats([0.5, 1], 1), "interpolation": "STEP"},
    ]
    zoom = {"extensions": {"KHR_animation_pointer": {"pointer": "/cameras/0/perspective/yfov"}}}
    targets = [{"node": 0, "path": "scale"}, {"node": 1, "path": "rotation"}, zoom]
    channels = [{"sampler": number, "target": target} for number, target in enumerate(targets)]
    model.json["animations"] = [{"samplers": samplers, "channels": channels}]
    model.json["cameras"] = [{"perspective": {"yfov": 1, "aspectRatio": 1.5}}]
    model.json["extensions"] = {"KHR_lights_punctual": {"lights": [{"type": "spot", "range": 4}]}}
    model.json["nodes"] = [
        {"children": [1], "matrix": [int(cell % 5 == 0) for cell in range(16)], "extras": {"id": [1]}},
        {"camera": 0, "rotation": [0, 0, 0, 1], "extensions": {"KHR_lights_punctual": {"light": 0}}},
    ]
    return model


def with_materials() -> Gltf:
    model = Gltf()
    model.primitive |= {"material": 0, "mode": 6}
    model.primitive["attributes"]["TEXCOORD_0"] = model.floats([0.5] * 6, 2)
    slot = {"index": 0, "texCoord": 0, "extensions": {"KHR_texture_transform": {"rotation": 1, "scale": [2, 2]}}}
    gloss = {"KHR_materials_pbrSpecularGlossiness": {"diffuseTexture": {"index": 0}}}
    model.json["materials"] = [{"normalTexture": slot, "alphaMode": "MASK"}, {"extensions": gloss}]
    model.json |= {"textures": [{"source": 0, "sampler": 0}], "samplers": [{"wrapS": 33071, "magFilter": 9728}]}
    model.json["images"] = [{"bufferView": 0}, {"uri": "a%20b.png"}, {"uri": "data:,a"}]
    return model


def with_meshopt(name: str, stride: int, index_mode: str, indices: bytes) -> Gltf:
    model = Gltf()
    # Each byte of an element has a header and a group of 16 plain differences, and the first element ends the stream.
    vertices = b"\xa0" + (b"\3" + bytes(range(16))) * stride + bytes(32)
    model.primitive["attributes"]["POSITION"] = model.accessor(vertices, I16 if stride > 4 else U8, 3)
    model.mark_as_meshopt("ATTRIBUTES", stride, name)
    model.primitive["indices"] = model.accessor(indices, U16, 1)
    model.mark_as_meshopt(index_mode, 2)
    return model


def with_draco() -> Gltf:
    model = Gltf()
    # One face of three points, in sequence and uncompressed, with one attribute of floats.
    data = b"DRACO" + bytes([2, 2, 1, 0, 0, 0, 1, 3, 1, 0, 1, 2, 1, 1, 0, 9, 3, 0, 0, 0]) + TRIANGLE
    draco = {"bufferView": model.view(data), "attributes": {"POSITION": 0}}
    model.primitive["extensions"] = {"KHR_draco_mesh_compression": draco}
    return model


def gltf() -> Iterator[bytes]:
    yield from (Gltf().glb(), Gltf().embedded().text())
    yield from (model.parts() for model in (deformed(), instanced(), with_camera(), with_materials(), with_draco()))
    for name, stride in [("NONE", 12), ("OCTAHEDRAL", 4), ("QUATERNION", 8)]:
        yield with_meshopt(name, stride, "TRIANGLES", b"\xe1\xf0" + bytes(16)).parts()
    for name, stride in [("EXPONENTIAL", 8), ("COLOR", 4)]:
        yield with_meshopt(name, stride, "INDICES", b"\xd1\0\4\4" + bytes(4)).parts()


def rooms(length: int) -> Json:
    """A level for a tome: a floor, a wall with a door, and a prop behind it."""
    model = Gltf()
    corners = [float(corner >> axis & 1) for corner in range(8) for axis in range(3)]
    quads = [(0, 2, 3, 1), (4, 5, 7, 6), (0, 1, 5, 4), (2, 6, 7, 3), (0, 4, 6, 2), (1, 3, 7, 5)]
    indices = bytes(quad[corner] for quad in quads for corner in (0, 1, 2, 0, 2, 3))
    model.primitive |= {"attributes": {"POSITION": model.floats(corners, 3)}}
    model.primitive["indices"] = model.accessor(indices, U8, 1, len(indices))
    model.json["nodes"] = [
        {"name": "floor", "mesh": 0, "translation": [0, -1, 0], "scale": [length, 1, 4]},
        {"name": "wall", "mesh": 0, "translation": [4, 0, 2], "scale": [0.5, 3, 2]},
        {"name": "door", "mesh": 0, "translation": [4, 0, 0], "scale": [0.5, 3, 2], "extras": {"gate": True}},
        {"name": "prop", "mesh": 0, "translation": [6, 0, 1], "scale": [0.3, 0.3, 0.3]},
    ]
    return model.embedded().json


def ply() -> Iterator[bytes]:
    def header(encoding: str, vertex: list[str], rest: str) -> bytes:
        properties = "".join(f"property {line}\n" for line in ["float x", "float y", "float z", *vertex])
        start = f"ply\nformat {encoding} 1.0\ncomment TextureFile a\n"
        return f"{start}element vertex 4\n{properties}{rest}end_header\n".encode()

    faces = "element face 2\nproperty list uchar int vertex_indices\nproperty ushort flags\n"
    concave = [2, 0, 0, 0.5, 0.5, 0, 0, 2, 0, 0, 0, 0]
    for encoding, order in [("binary_little_endian", "<"), ("binary_big_endian", ">")]:
        body = struct.pack(f"{order}12fB4iHB3iH", *concave, 4, 0, 1, 2, 3, 0, 3, 0, 1, 2, 0)
        yield header(encoding, [], faces) + body
    flow = ["double vx", "short vy", "char vz", "uint id", "int64 age"]
    yield header("binary_little_endian", flow, "") + struct.pack("<3fdhbIq", *range(8)) * 4
    looks = [f"float {name}" for name in ("nx", "ny", "nz", "s", "t")] + [f"uchar {name}" for name in "rgba"]
    strips = "element tristrips 1\nproperty list int int vertex_indices\n"
    text = header("ascii", looks, strips) + b"1 2 3 0 0 1 0.5 1 255 0 9 255\n" * 4 + b"7 0 1 2 -1 1 2 3\n"
    yield from (text, text.replace(b"\n", b"\r"), text.decode().encode("utf-16"))


def obj() -> Iterator[bytes]:
    yield (
        b"mtllib water.mtl\no water\nv 2 0 0\nv 0.5 0.5 0 1 1 1\nv 0 2 0\nv 0 0 0\nvt 0 1\nvn 0 0 1\nusemtl wet\ns 1\n"
        b"f 1/1/1 2/1/1 3/1/1 4/1/1\ng a b # c\nusemtl dry\nf -1 -2 \\\n -3\nl 1 2\np 1\n\0"
        b"newmtl wet\nKd 1 0.5 0\nKe 1\nd 0.5\nNs 9\nPm 1\nmap_Kd -s 1 2 -o 0.5 -clamp on a b.png\nmap_d a b.png\n"
        b'newmtl dry\nTr 0.1\nPr 1\nbump "n.png" -bm 2\nillum 4\nTf 0.5\nmap_Pr -mm 0 1 -imfchan g a\ndecal b\n'
    )
    yield b"v 0 0 0 255 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nvt 1\ns 2\nf 1 2 3\nf 1 3 4\n"
    yield b"# File exported by ZBrush\rv 0 0 0\rv 1 0 0\rv 0 1 0\rvn 1.#QNAN 0 0\r#MRGB ff102030\rg \xe9\rf 1//1 2 3\r"
