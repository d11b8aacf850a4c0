"""Times bake-check on copies of a sample model, beside the Khronos validator, which also reads all of each."""

import shutil

from measure import ROOT, SpeedTable, measure, program, workspace

BUDGET = '[[budget]]\nfiles = "*.glb"\nmax-triangles = 1000000\nmax-gpu-bytes = "64 MiB"\n'
VALIDATE = "await (await import(process.argv[1])).validateAll(process.argv[2])"


def main() -> None:
    speeds = SpeedTable("bake-check", "The Khronos validator")
    for count in (100, 1000):
        folder = workspace(f"check/{count}")
        for number in range(count):
            shutil.copy(ROOT / "assets-src/flood/props.glb", folder / f"{number}.glb")
        (folder / "budgets.toml").write_text(BUDGET)
        validator = (ROOT / "tests/conformance/validate.js").as_uri()
        baseline = measure("node", "--input-type=module", "--eval", VALIDATE, validator, folder, runs=1)
        speeds.add(f"{count} models", baseline, program("bake-check"), "-C", folder, "budgets.toml")
    speeds.show()


if __name__ == "__main__":
    main()
