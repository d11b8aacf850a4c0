"""Writes the small OpenVDB and USD files beside it with the formats' own libraries.

Needs conda-forge's `openvdb` and PyPI's `usd-core`. `corridor/` is not made here: it is frame 20 of a Blender 3.4
bake in a domain from (-2, 0, 0) to (2, 16, 3), with only the grids `phi` and `phi_obstacle` left in.
"""

import os
import struct
from pathlib import Path

import openvdb
from pxr import Usd, UsdGeom, UsdUtils

os.chdir(Path(__file__).parent)

Triple = tuple[int, int, int]


def ball(name: str, centre: Triple, half: bool) -> openvdb.FloatGrid:
    """Of radius 1, in voxels of 0.25, whose transform alone moves it to `centre`."""
    grid = openvdb.createLevelSetSphere(1.0, voxelSize=0.25)
    grid.transform.postTranslate(centre)
    grid.name, grid.saveFloatAsHalf = name, half
    return grid


def flow(name: str, low: Triple, high: Triple, value: Triple) -> openvdb.Vec3SGrid:
    grid = openvdb.Vec3SGrid()
    grid.name, grid.transform = name, openvdb.createLinearTransform(0.25)
    grid.fill(low, high, value)
    return grid


turned = ball("turned", (0, 0, 0), False)
turned.transform = openvdb.createLinearTransform([[0, 0.25, 0, 0], [0.25, 0, 0, 0], [0, 0, 0.25, 0], [5, 0, 0, 1]])
fog = openvdb.FloatGrid()
fog.name, fog.gridClass = "density", openvdb.GridClass.FOG_VOLUME
around_ball = flow("vel", (-1, 3, 7), (9, 13, 17), (1, 2, 3))
openvdb.write("balls.vdb", [ball("surface", (1, 2, 3), True), turned, fog, around_ball])

# As Blender lays out a tank of 16 cells a side that is half full, and flows at 2 cells a unit of time along +Y.
phi = openvdb.FloatGrid()
phi.name = "phi"
phi.fill((0, 0, 0), (15, 15, 7), -1.0)
phi.fill((0, 0, 8), (15, 15, 15), 1.0)
velocity = flow("velocity", (0, 0, 0), (15, 14, 14), (0, 2, 0))
velocity.gridClass = openvdb.GridClass.STAGGERED
for grid in phi, velocity:
    grid["file_base_resolution"] = "PLACEHOLDER"
openvdb.write("tank.vdb", [phi, velocity])
# Python cannot write a vec3i, so a string of the same length in the file stands in for it.
stand_in = struct.pack("<I6sI11s", 6, b"string", 11, b"PLACEHOLDER")
resolution = struct.pack("<I5sI3i", 5, b"vec3i", 12, 16, 16, 16)
Path("tank.vdb").write_bytes(Path("tank.vdb").read_bytes().replace(stand_in, resolution))

stage = Usd.Stage.CreateNew("growing.usdc")
UsdGeom.SetStageUpAxis(stage, "Z")
UsdGeom.SetStageMetersPerUnit(stage, 0.01)
stage.SetTimeCodesPerSecond(50)
stage.SetFramesPerSecond(25)
UsdGeom.Xform.Define(stage, "/sim").AddTranslateOp().Set((0, 0, 100))
mesh = UsdGeom.Mesh.Define(stage, "/sim/water")
square = [(0, 0, 0), (100, 0, 0), (100, 100, 0), (0, 100, 0)]
for code, corners in (10, 3), (12, 4):
    mesh.CreatePointsAttr().Set(square[:corners], code)
    mesh.CreateVelocitiesAttr().Set([(0, 200, 0)] * corners, code)
    mesh.CreateFaceVertexCountsAttr().Set([corners], code)
    mesh.CreateFaceVertexIndicesAttr().Set(list(range(corners)), code)
stage.Save()
UsdUtils.CreateNewUsdzPackage("growing.usdc", "growing.usdz")
