"""Times bake-fluid and bake-debris on the sample, and on caches ten times as long and as fine."""

import gzip
import re
from pathlib import Path

import numpy as np
from measure import ROOT, SpeedTable, program, reading, workspace
from numpy.typing import NDArray

SAMPLE = ROOT / "assets-src/flood"
FACE = np.dtype([("corners", "u1"), ("indices", "<u4", 3)])
Mesh = tuple[NDArray[np.float32], NDArray[np.uint32]]


def read_frame(path: Path) -> Mesh:
    header, body = gzip.decompress(path.read_bytes()).split(b"end_header\n", 1)
    vertices, faces = (int(count) for count in re.findall(rb"element \w+ (\d+)", header))
    positions = np.frombuffer(body, "<f4", vertices * 3).reshape(-1, 3)
    return positions, np.frombuffer(body, FACE, faces, positions.nbytes)["indices"]


def write_frame(path: Path, mesh: Mesh) -> None:
    positions, triangles = mesh
    faces = np.empty(len(triangles), FACE)
    faces["corners"], faces["indices"] = 3, triangles
    header = (
        f"ply\nformat binary_little_endian 1.0\nelement vertex {len(positions)}\n"
        "property float x\nproperty float y\nproperty float z\n"
        f"element face {len(faces)}\nproperty list uchar uint vertex_indices\nend_header\n"
    )
    path.write_bytes(header.encode() + positions.astype("<f4").tobytes() + faces.tobytes())


def split_edges(mesh: Mesh) -> Mesh:
    """Four triangles for each one."""
    positions, triangles = mesh
    edges = np.sort(np.stack([triangles, np.roll(triangles, -1, 1)], 2).reshape(-1, 2), 1)
    unique, inverse = np.unique(edges, axis=0, return_inverse=True)
    (a, b, c), (ab, bc, ca) = triangles.T, (inverse.reshape(-1, 3) + len(positions)).T
    quarters = np.concatenate([np.stack(it, 1) for it in ((a, ab, ca), (ab, b, bc), (ca, bc, c), (ab, bc, ca))])
    return np.concatenate([positions, positions[unique].mean(1)]), quarters.astype(np.uint32)


def split_faces(mesh: Mesh) -> Mesh:
    """Three triangles for each one."""
    positions, triangles = mesh
    (a, b, c), centres = triangles.T, np.arange(len(triangles)) + len(positions)
    thirds = np.concatenate([np.stack((*side, centres), 1) for side in ((a, b), (b, c), (c, a))])
    return np.concatenate([positions, positions[triangles].mean(1)]), thirds.astype(np.uint32)


def main() -> None:
    frames = [read_frame(path) for path in sorted((SAMPLE / "frames").iterdir())]
    caches = {
        "sample": ("The sample, 30 frames", frames),
        "long": ("10 times the frames", (frames + frames[::-1]) * 5),
        "fine": ("12 times the triangles", [split_faces(split_edges(frame)) for frame in frames]),
    }
    floods, debris = SpeedTable("bake-fluid", "Reading"), SpeedTable("bake-debris", "Reading")
    for name, (label, meshes) in caches.items():
        cache = workspace(f"fluid/{name}")
        for number, mesh in enumerate(meshes, 7):
            write_frame(cache / f"water_{number}.ply", mesh)
        baseline = reading(*cache.iterdir())
        options = [cache, "--up", "z", "--shot", SAMPLE / "shot.glb", "-o", cache.with_suffix(".glb"), "-q"]
        floods.add(label, baseline, program("bake-fluid"), *options)
        debris.add(label, baseline, program("bake-debris"), *options, "--props", SAMPLE / "props.glb")
    floods.show()
    debris.show()


if __name__ == "__main__":
    main()
