"""Bakes the samples through a real SeaweedFS and a real Slurm. Usage, under `unshare -n`: studio.py PROGRAMS WEED."""

import atexit
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from servers import SECRET, slurm, storage, wait_until

ROOT = Path(__file__).resolve().parents[2]
BAKE = Path(sys.argv[1]).resolve() / "bake"
# A job that says that it has started, and then waits for as long as `hold` is there.
HELD_RULE = """
[[rule]]
name = "held"
each = "held/*.txt"
output = "baked/held/{stem}"
run = ["sh", "-c", "echo job $SLURM_JOB_ID | tee started; while [ -e hold ]; do sleep 0.1; done; cp $0 $1", "{input}", "{output}"]
pass-env = ["SLURM_JOB_ID"]
cores = 2
memory = "1 GiB"
"""  # noqa: E501


def hold(label: str, is_so: object, said: str = "") -> None:
    print("ok  " if is_so else "FAIL", label, flush=True)
    if not is_so:
        raise AssertionError(said)


class Checkout:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        for name in ("assets-src", "bake-rules"):
            shutil.copytree(ROOT / name, folder / name)
        (folder / "bake-rules/held.toml").write_text('include = "bake-rules/default.toml"\n' + HELD_RULE)
        (folder / "held").mkdir()
        for number in range(12):
            (folder / f"held/{number}.txt").write_text(str(number))

    def start(self, *options: str, held: bool = False) -> subprocess.Popen[str]:
        if held:
            (self.folder / "hold").touch()
            (self.folder / "started").write_text("")
        command = [str(BAKE), "-f", "bake-rules/held.toml", *options]
        bake = subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        atexit.register(bake.kill)
        if held:
            wait_until((self.folder / "started").read_text, "no job starts")
        return bake

    def finish(self, bake: subprocess.Popen[str], code: int = 0) -> str:
        (self.folder / "hold").unlink(missing_ok=True)
        said = bake.communicate(timeout=600)[0]
        assert bake.returncode == code and SECRET not in said, said
        return said

    def bake(self, *options: str) -> str:
        return self.finish(self.start(*options))

    def outputs(self) -> dict[Path, bytes]:
        """Without reports, which hold times."""
        files = {it.relative_to(self.folder): it.read_bytes() for it in self.folder.glob("baked/**/*") if it.is_file()}
        return {name: content for name, content in files.items() if b'"stage_seconds"' not in content}


def check_storage(folder: Path, local: Checkout) -> None:
    with storage(Path(sys.argv[2]).resolve(), folder / "weed") as server:
        # A new store takes its time over the first object.
        warming = Checkout(folder / "warming")
        wait_until(
            lambda: "warning" not in warming.bake("--clean") + warming.bake("--cache", "s3://studio/first", "held"),
            "no S3",
        )
        local_bytes = local.outputs()
        for kind, url in (("S3", "s3://studio/cache"), ("HTTP", "http://127.0.0.1:8888/plain")):
            first, second = Checkout(folder / f"{kind}-first"), Checkout(folder / f"{kind} second é")
            # The whole town takes a minute, and is tried through one of them.
            targets = [] if kind == "S3" else ["flood", "hilltown-sectors", "held"]
            said = first.bake("--cache", url, *targets) + second.bake("--cache", url, *targets)
            hold(f"{kind}: a second checkout runs no job", "\n0 jobs baked" in said and "the cache " not in said, said)
            expected = {name: local_bytes[name] for name in first.outputs()} if targets else local_bytes
            hold(f"{kind}: both have the local bytes", expected and first.outputs() == second.outputs() == expected)

        command = next(it for it in (ROOT / "docs/studio.md").read_text().splitlines() if it.startswith("    bake "))
        both = Checkout(folder / "both")
        said = (
            both.bake(*command.split()[1:], "froth") + both.bake("--clean") + both.bake(*command.split()[1:], "froth")
        )
        hold("the manual's command: the farm's work is fetched", "\n0 jobs baked" in said and both.outputs(), said)

        cut_off = Checkout(folder / "cut-off")
        bake = cut_off.start("--cache", "s3://studio/other", "held", "froth", held=True)
        server.kill()
        server.wait()
        said = cut_off.finish(bake)
        hold("storage that stops in mid-bake gives one warning", said.count("warning: the cache") == 1, said)
        outputs = cut_off.outputs()
        hold("and the local bytes", len(outputs) == 14 and outputs.items() <= local.outputs().items())


def check_batch_job(checkout: Checkout) -> None:
    """A bake that is itself a job of the farm, and is cancelled."""
    rules = checkout.folder / "bake-rules/held.toml"
    rules.write_text(rules.read_text().replace("cores = 2", "cores = 1"))
    (checkout.folder / "hold").touch()
    script = f"'{BAKE}' -f bake-rules/held.toml --launcher slurm -j 1 baked/held/0"
    job = subprocess.check_output(["sbatch", "--parsable", "--wrap", script], cwd=checkout.folder, text=True).strip()
    wait_until((checkout.folder / "started").read_text, "no job starts")
    launched = (checkout.folder / "started").read_text().split()[1]
    name = subprocess.check_output(["squeue", "-h", "-j", launched, "-o", "%j"], text=True)
    subprocess.run(["scancel", job], check=True)
    wait_until(lambda: not subprocess.check_output(["squeue", "-h"]), "jobs are left on the farm")
    hold(
        "Slurm: inside sbatch, a launch is a job with the bake's name",
        launched != job and name.startswith("bake-"),
        name,
    )


def check_farm(folder: Path, local: Checkout) -> None:
    farmed = Checkout(folder / "farmed é")
    bake = farmed.start("--launcher", "slurm", "held", held=True)
    bake.send_signal(signal.SIGINT)
    bake.wait(timeout=60)
    wait_until(lambda: not subprocess.check_output(["squeue", "-h"]), "jobs are left on the farm")
    said = farmed.finish(bake, code=1)
    hold("Slurm: Ctrl-C cancels everything", "interrupted" in said and not farmed.outputs(), said)

    bake = farmed.start("--launcher", "slurm", "held", held=True)
    job = (farmed.folder / "started").read_text().split()[1]
    asked = subprocess.check_output(["squeue", "-h", "-j", job, "-o", "%C %m"], text=True).split()
    subprocess.run(["scancel", job], check=True)
    wait_until(lambda: job not in subprocess.check_output(["squeue", "-ho%i"], text=True).split(), "it goes on")
    said = farmed.finish(bake)
    hold("Slurm: a job has its rule's cores and memory", asked == ["2", "1G"], str(asked))
    hold(
        "Slurm: a killed job is tried again, and logs come back",
        "trying again" in said and "\n  job " in said,
        said,
    )

    check_batch_job(Checkout(folder / "batch"))

    shutil.rmtree(farmed.folder / "baked")
    said = farmed.bake("--launcher", "slurm", "held")
    hold(
        "Slurm: short jobs share a launch",
        len({it for it in said.splitlines() if it.startswith("  job ")}) < 12,
        said,
    )
    said = farmed.bake("--launcher", "slurm")
    sectors = len(list(farmed.folder.glob("baked/hilltown/sectors/with-margin/*.glb")))
    hold("Slurm: each sector of the town is a job", said.count("hilltown-probes: ") == sectors > 1, said)
    hold("Slurm: the local bytes", farmed.outputs() == local.outputs())


def main() -> None:
    if [name for _, name in socket.if_nameindex() if subprocess.check_output(["ip", "link", "show", name, "up"])]:
        sys.exit("This starts servers that trust everyone; run it under `unshare -n`, as `make studio` does.")
    os.environ.update(NO_PROXY="*", no_proxy="*")
    # A shell ignores SIGINT in a command that it starts with `&`, and the bakes would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    # Without a second address, the system's resolver takes the machine to have no network.
    subprocess.run(["ip", "addr", "add", "127.0.0.2/8", "dev", "lo"], check=True)
    with tempfile.TemporaryDirectory() as name:
        local = Checkout(Path(name) / "local")
        local.bake()
        with slurm(Path(name) / "slurm"):
            check_farm(Path(name), local)
            check_storage(Path(name), local)


if __name__ == "__main__":
    main()
