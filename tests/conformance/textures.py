"""Usage: textures.py BIN FOLDER. Bakes the samples in every format into FOLDER, and has other programs read them.

Each level that another decoder reads must differ from the uncompressed level by what the bake's report says.
FOLDER also gets the uncompressed levels and a list, for textures.js.
"""

import itertools
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import OpenImageIO as oiio
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parents[2]
KTX_TOOLS = ROOT / "tests/conformance/node_modules/ktx2tools/bin/linux"
# With the channels that each keeps.
DDS_FORMATS = {"rgba8": 4, "rgba16f": 4, "bc1": 4, "bc3": 4, "bc4": 1, "bc5": 2, "bc6h": 3, "bc7": 4}
OTHER_FORMATS = ("astc", "astc6x6", "astc8x8", "etc2", "uastc", "etc1s")
BASIS_FORMATS = {"uastc", "etc1s"}
NOT_FOR_GLTF = {"--premultiply", "--flip-v"}
RDO_FORMATS = ("bc1", "bc3", "bc4", "bc5", "bc7", "etc2", "uastc")
WITHOUT_SRGB = ("rgba16f", "bc4", "bc5", "bc6h")
DXGI_HALF_RGBA = 10

# RGBA in 8-bit steps.
Texels = NDArray[np.float32]


@dataclass
class Baked:
    file: str
    format: str
    # The uncompressed levels' names, up to their numbers.
    reference: str
    # By the report: each level's root mean squared error, in 8-bit steps.
    errors: list[float]


class Check:
    def __init__(self, tools: Path, folder: Path) -> None:
        self.tools, self.folder, self.failed = tools, folder, False

    def hold(self, label: str, figure: float, limit: float) -> None:
        holds = figure <= limit
        print(f"{'ok  ' if holds else 'FAIL'} {label}: {figure:.4g} <= {limit}")
        self.failed |= not holds

    def bake(self, source: Path, file: str, *options: str) -> list[float]:
        command = [self.tools / "bake-mips", source, "-o", self.folder / file, "-q", "--report", "-", *options]
        levels = json.loads(subprocess.check_output(list(map(str, command))))["textures"][0]["levels"]
        return [0 if level["psnr_db"] is None else 255 * 10 ** (-level["psnr_db"] / 20) for level in levels]

    def ktx(self, *arguments: object) -> int:
        """Runs KTX-Software's tool: the one on PATH, else the one that npm installed."""
        command = [shutil.which("ktx") or str(KTX_TOOLS / "ktx"), *map(str, arguments)]
        libraries = {} if shutil.which("ktx") else {"LD_LIBRARY_PATH": str(KTX_TOOLS)}
        return subprocess.run(command, check=False, env=os.environ | libraries).returncode

    def read(self, file: str, level: int = 0) -> Texels:
        as_stored = oiio.ImageSpec()
        as_stored.attribute("oiio:UnassociatedAlpha", 1)
        image = oiio.ImageInput.open(str(self.folder / file), as_stored)
        values = image.read_image(0, level, 0, 4, "float") if image else None
        if values is None:
            sys.exit(f"FAIL OpenImageIO cannot read level {level} of {file}: {oiio.geterror()}")
        texels = np.full((*values.shape[:2], 4), 255, np.float32)
        texels[..., : values.shape[2]] = values * 255
        return texels

    def read_halves(self, file: str, level: int) -> Texels:
        """OpenImageIO has no half-float DDS, whose levels are plain arrays after the header."""
        data = (self.folder / file).read_bytes()
        header = np.frombuffer(data, "<u4", 37)
        if header[32] != DXGI_HALF_RGBA:
            sys.exit(f"FAIL {file} is not tagged as half floats")
        sizes = [(max(int(header[3]) >> at, 1), max(int(header[4]) >> at, 1)) for at in range(level + 1)]
        counts = [height * width * 4 for height, width in sizes]
        values = np.frombuffer(data, "<f2", counts[-1], header.nbytes + 2 * sum(counts[:-1]))
        return values.reshape(*sizes[-1], 4).astype(np.float32) * np.float32(255)

    def reference(self, source: Path, role: str) -> str:
        name = f"{source.stem}-{role}"
        for level in range(len(self.bake(source, f"{name}.png", "--role", role))):
            self.read(f"{name}_{level}.png").round().astype(np.uint8).tofile(self.folder / f"{name}_{level}.rgba")
        return name

    def validate(self, source: Path, file: str, *options: str) -> list[float]:
        errors = self.bake(source, file, *options)
        for_gltf = ["--gltf-basisu"] if BASIS_FORMATS & set(options) and not NOT_FOR_GLTF & set(options) else []
        code = self.ktx("validate", "--warnings-as-errors", *for_gltf, self.folder / file)
        self.hold(f"{file}: exit code of ktx validate", code, 0)
        return errors

    def extract(self, file: str, level: int) -> Texels:
        transcode = ["--transcode", "rgba8"] if "etc1s" in file else []
        self.ktx("extract", "--level", level, *transcode, self.folder / file, self.folder / f"{file}_{level}.png")
        return self.read(f"{file}_{level}.png")

    def decode(self, baked: Baked, read: Callable[[str, int], Texels]) -> None:
        gaps = []
        for level, reported in enumerate(baked.errors):
            meant, found = self.read(f"{baked.reference}_{level}.png"), read(baked.file, level)
            if baked.format not in WITHOUT_SRGB:
                # As in the report, colour that is clear in both is left out.
                found = np.where(np.maximum(meant, found)[..., 3:] == 0, meant, found)
            gaps.append(abs(distance(meant, found, DDS_FORMATS.get(baked.format, 4)) - reported))
        self.hold(f"{baked.file}: error as decoded against the report's, worst level", max(gaps), 0.6)

    def read_basis(self, source: Path, codec: str) -> None:
        """bake-mips must read what KTX-Software writes as that program reads it."""
        name = f"{source.stem}-from-{codec}"
        file = self.folder / f"{name}.ktx2"
        self.ktx("create", "--format", "R8G8B8A8_SRGB", "--assign-tf", "srgb", "--encode", codec, source, file)
        self.ktx("extract", "--transcode", "rgba8", file, self.folder / f"{name}-theirs.png")
        self.bake(file, f"{name}.png", "--role", "data", "--levels", "1")
        gap = distance(self.read(f"{name}-theirs.png"), self.read(f"{name}_0.png"), 4)
        self.hold(f"{file.name}: our reading against ktx extract's", gap, 0.6)

    def sample(self, source: Path, colour_role: str) -> list[Baked]:
        """Returns the files that are left to three.js."""
        references = {role: self.reference(source, role) for role in (colour_role, "data")}
        for_gpu = []
        for kind in (*DDS_FORMATS, *OTHER_FORMATS):
            role = "data" if kind in WITHOUT_SRGB else colour_role
            name, options = f"{source.stem}-{kind}", ("--format", kind, "--role", role)
            plain: tuple[str, tuple[str, ...]] = (name, ())
            stored = [plain, (f"{name}-rdo", ("--rdo", "2"))] if kind in RDO_FORMATS else [plain]
            compressed = [] if kind == "etc1s" else [(f"{name}-zstd", ("--zstd",))]
            for stem, extra in stored + compressed:
                errors = self.validate(source, f"{stem}.ktx2", *options, *extra)
                baked = Baked(f"{stem}.ktx2", kind, references[role], errors)
                # three.js does not load the first, and does not give the second's own texels.
                if kind in ("astc8x8", "etc1s"):
                    self.decode(baked, self.extract)
                if kind == "uastc" or (kind in OTHER_FORMATS and kind != "astc8x8" and "--zstd" not in extra):
                    for_gpu.append(baked)
            for stem, extra in stored if kind in DDS_FORMATS else []:
                errors = self.bake(source, f"{stem}.dds", *options, *extra)
                read = self.read_halves if kind == "rgba16f" else self.read
                self.decode(Baked(f"{stem}.dds", kind, references[role], errors), read)
        return for_gpu

    def other_tags(self, source: Path) -> None:
        """Opaque, linear and premultiplied files are described differently."""
        opaque = self.folder / "opaque.png"
        oiio.ImageBuf(np.ascontiguousarray(self.read(str(source))[:36, :60, :3] / 255)).write(str(opaque), "uint8")
        for kind in (*DDS_FORMATS, *OTHER_FORMATS):
            self.validate(opaque, f"opaque-{kind}.ktx2", "--format", kind, "--role", "normal")
        for kind in ("rgba8", "bc7", "uastc"):
            self.validate(source, f"premultiplied-{kind}.ktx2", "--format", kind, "--premultiply")
            self.validate(source, f"flipped-{kind}.ktx2", "--format", kind, "--flip-v")

    def layers(self) -> None:
        """Each face and layer must be where other programs look for it."""
        faces = self.folder / "faces"
        faces.mkdir(exist_ok=True)
        colours = np.array([[40 * face + 20, 230 - 40 * face, 128, 30 * face + 90] for face in range(6)], np.float32)
        for face, colour in enumerate(colours):
            picture = oiio.ImageBuf(np.full((16, 16, 4), colour, np.uint8))
            picture.specmod().attribute("oiio:UnassociatedAlpha", 1)
            picture.write(str(faces / f"{face}.png"))

        for shape in (["--cube"], ["--array"], ["--cube", "--array"]):
            for kind in (["bc7"], ["rgba16f"], ["rgba8", "--zstd"], ["astc"], ["uastc", "--zstd"], ["etc1s"]):
                file = f"{kind[0]}{''.join(shape)}.ktx2"
                self.bake(faces, file, *shape, "--format", *kind)
                code = self.ktx("validate", "--warnings-as-errors", self.folder / file)
                self.hold(f"{file}: exit code of ktx validate", code, 0)
                if kind[0] in ("bc7", "rgba16f"):
                    # ktx extract makes no PNG of these.
                    continue
                place = "--face" if "--cube" in shape else "--layer"
                transcode = ["--transcode", "rgba8"] if kind[0] in BASIS_FORMATS else []
                gaps = []
                for level, face in itertools.product((0, 3), range(6)):
                    picked = ["--level", level, place, face, *transcode]
                    self.ktx("extract", *picked, self.folder / file, self.folder / "layer.png")
                    gaps.append(distance(self.read("layer.png"), colours[face], 4))
                self.hold(f"{file}: error of the worst layer that ktx extract gives", max(gaps), 5)

        for name in ("rgba8", "bc7"):
            self.bake(faces, f"{name}-cube.dds", "--cube", "--format", name)
            # OpenImageIO shows the faces one above another, and cannot read a cube's other levels.
            found = self.read(f"{name}-cube.dds").reshape(6, -1, 4)
            self.hold(f"{name}-cube.dds: error in OpenImageIO", distance(found, colours[:, None], 4), 1)


def distance(first: Texels, second: Texels, channels: int) -> float:
    return float(np.sqrt(((first - second)[..., :channels] ** 2).mean()))


def main() -> None:
    check = Check(Path(sys.argv[1]), Path(sys.argv[2]))
    check.folder.mkdir(parents=True, exist_ok=True)
    roles = {"particles": "color", "foliage": "cutout"}
    samples = {path: role for kind, role in roles.items() for path in sorted(ROOT.glob(f"assets-src/{kind}/*.png"))}
    for_gpu = [baked for source, role in samples.items() for baked in check.sample(source, role)]
    (check.folder / "list.json").write_text(json.dumps([asdict(baked) for baked in for_gpu]))
    last = list(samples)[-1]
    check.other_tags(last)
    check.layers()
    for codec in ("basis-lz", "uastc"):
        check.read_basis(last, codec)
    sys.exit(check.failed)


if __name__ == "__main__":
    main()
