"""Decomposes the sample flood with --vertices, and the same surface with Dem Bones (PyPI's py-dem-bones)."""

import json
import os
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path

os.environ["OMP_NUM_THREADS"] = "1"

import numpy as np  # noqa: E402
import py_dem_bones  # noqa: E402
from measure import ROOT, print_table  # noqa: E402
from numpy.typing import NDArray  # noqa: E402

VERTICES = 2000
FLOOD = ROOT / "assets-src/flood"


def surface(glb: bytes, seconds: list[float]) -> tuple[NDArray[np.float64], NDArray[np.float64], list[list[int]]]:
    """The bind pose, the frames and the triangles of a flood that has a joint for each vertex."""
    (length,) = struct.unpack_from("<I", glb, 12)
    document, data = json.loads(glb[20 : 20 + length]), glb[28 + length :]

    def read(index: int, kind: str = "<f4") -> NDArray[np.float64]:
        it = document["accessors"][index]
        start = document["bufferViews"][it["bufferView"]]["byteOffset"] + it["byteOffset"]
        width = 3 if it["type"] == "VEC3" else 1
        return np.frombuffer(data, kind, it["count"] * width, start).reshape(-1, width).astype(float)

    clip = document["animations"][0]
    moves = [it for it in clip["channels"] if it["target"]["path"] == "translation"]
    samplers = [clip["samplers"][it["sampler"]] for it in moves]
    tracks = [[np.interp(seconds, read(it["input"])[:, 0], axis) for axis in read(it["output"]).T] for it in samplers]
    rest = np.array([document["nodes"][it["target"]["node"]]["translation"] for it in moves])
    triangles = read(document["meshes"][0]["primitives"][0]["indices"], "<u2").reshape(-1, 3).astype(int)
    return rest, np.transpose(tracks, (2, 1, 0)), triangles.tolist()


def main() -> None:
    rows = []
    with tempfile.TemporaryDirectory() as name:
        output = Path(name) / "flood.glb"
        command = [Path(sys.argv[1]) / "bake-fluid", FLOOD / "frames", "--up", "z", "--shot", FLOOD / "shot.glb"]
        command += ["--splash", "0"]
        command += [
            "-o",
            output,
            "--report",
            "-",
            "-q",
            "-j",
            1,
            "--keep-paths",
            "--patches",
            1,
            "--vertices",
            VERTICES,
            "--max-joints",
        ]
        seconds = [it["seconds"] for it in json.loads(subprocess.check_output([*map(str, command), "9999"]))["frames"]]
        rest, frames, triangles = surface(output.read_bytes(), seconds)
        for joints in (32, 64):
            report = json.loads(subprocess.check_output([*map(str, command), str(joints + 1)]))
            ours = report["skinning_error_m"], report["stage_seconds"]["decompose"]

            peer = py_dem_bones.DemBones()
            peer.nV, peer.nF, peer.nS, peer.nB, peer.nnz = len(rest), len(frames), 1, joints, 4
            peer.fStart, peer.subjectID = np.array([0, len(frames)], np.int32), np.zeros(len(frames), np.int32)
            peer.u, peer.v, peer.fv = rest.T, frames.reshape(-1, len(rest)), triangles
            started = time.process_time()
            peer.compute()
            theirs = peer.rmse(), time.process_time() - started
            for label, (error, cpu) in ((f"bake-fluid, {joints}", ours), (f"Dem Bones, {peer.nB}", theirs)):
                rows.append([label, f"{error * 1000:.1f}", f"{cpu:.2f}"])
    print_table(["Joints", "Root mean square error, mm", "CPU, s"], rows)


if __name__ == "__main__":
    main()
