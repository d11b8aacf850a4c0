"""Times the runner beside Ninja (Debian's ninja-build), on jobs that each copy one small file."""

from measure import measure, print_table, program, workspace

RULE = '[[rule]]\nname = "copy"\neach = "src/*"\noutput = "bake/{stem}"\nrun = ["cp", "{input}", "{output}"]\n'


def main() -> None:
    rows = []
    for jobs in (10_000, 100_000):
        folder = workspace("rules")
        (folder / "src").mkdir()
        for number in range(jobs):
            (folder / f"src/{number}").write_text(f"{number}\n")
        (folder / "rules.toml").write_text(RULE)
        builds = "".join(f"build ninja/{number}: cp src/{number}\n" for number in range(jobs))
        (folder / "build.ninja").write_text(f"rule cp\n  command = cp $in $out\n{builds}")
        for label, command in (("bake", [program("bake"), "-f", "rules.toml"]), ("Ninja", ["ninja"])):
            full, fresh = (measure(*command, "-C", folder, "-j", 2, runs=runs) for runs in (1, 5))
            rows.append([f"{label}, {jobs:,}", f"{full.wall_seconds:.1f}", *fresh.cells()])
    print_table(["Jobs", "In full: wall, s", "Up to date: CPU, s", "Wall, s", "Peak, MiB"], rows)


if __name__ == "__main__":
    main()
