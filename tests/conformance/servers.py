"""A SeaweedFS and a one-node Slurm. They listen on every address, so start them only in a network of their own."""

import json
import os
import socket
import subprocess
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

KEY, SECRET = "studio-key", "studio-secret"


def wait_until(done: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + 120
    while time.monotonic() < deadline:
        with suppress(OSError):
            if done():
                return
        time.sleep(0.05)
    raise TimeoutError(what)


@contextmanager
def running(log: Path, *command: object) -> Iterator[subprocess.Popen[bytes]]:
    with log.open("ab") as file:
        process = subprocess.Popen([*map(str, command)], stdin=subprocess.DEVNULL, stdout=file, stderr=file)
    try:
        yield process
    except Exception:
        print(f"The end of {log.name}:", *log.read_text(errors="replace").splitlines()[-12:], sep="\n  ")
        raise
    finally:
        process.kill()
        process.wait()


@contextmanager
def storage(weed: Path, folder: Path) -> Iterator[subprocess.Popen[bytes]]:
    """With the bucket `studio` as S3 on port 8333, and plain HTTP on 8888."""
    folder.mkdir()
    identity = {"name": "studio", "credentials": [{"accessKey": KEY, "secretKey": SECRET}], "actions": ["Admin"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    os.environ.update(AWS_ACCESS_KEY_ID=KEY, AWS_SECRET_ACCESS_KEY=SECRET, AWS_ENDPOINT_URL_S3="http://127.0.0.1:8333")
    options = ["-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.volumeSizeLimitMB=64", "-volume.max=40", "-s3"]
    with running(folder / "weed.log", weed, "server", f"-dir={folder}", *options, f"-s3.config={folder}/s3.json") as it:
        first = urllib.request.Request("http://127.0.0.1:8888/buckets/studio/first", b"1" * 9999, method="PUT")
        wait_until(lambda: urllib.request.urlopen(first, timeout=30).close() or True, "SeaweedFS takes no file")
        wait_until(lambda: socket.socket().connect_ex(("127.0.0.1", 8333)) == 0, "SeaweedFS has no S3")
        yield it


@contextmanager
def slurm(folder: Path) -> Iterator[None]:
    for name in ("state", "spool"):
        (folder / name).mkdir(parents=True)
    (folder / "munge.key").write_bytes(os.urandom(128))
    (folder / "munge.key").chmod(0o600)
    (folder / "slurm.conf").write_text(f"""
        ClusterName=test
        SlurmctldHost={socket.gethostname().split(".")[0]}(127.0.0.1)
        SlurmUser=root
        AuthType=auth/munge
        AuthInfo=socket={folder}/munge.sock
        StateSaveLocation={folder}/state
        SlurmdSpoolDir={folder}/spool
        SlurmctldPidFile={folder}/controller.pid
        SlurmdPidFile={folder}/node.pid
        ProctrackType=proctrack/linuxproc
        SelectType=select/cons_tres
        SelectTypeParameters=CR_CPU_Memory
        DefMemPerCPU=1000
        SlurmdParameters=config_overrides
        NodeName=n1 NodeAddr=127.0.0.1 CPUs=2 RealMemory=8000
        PartitionName=p Nodes=n1 Default=YES State=UP
    """)
    os.environ["SLURM_CONF"] = str(folder / "slurm.conf")
    files = [f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "seed")]
    with ExitStack() as stack:
        stack.enter_context(
            running(folder / "munge.log", "munged", "-F", "-f", f"--socket={folder}/munge.sock", *files)
        )
        wait_until((folder / "munge.sock").exists, "munged has no socket")
        stack.enter_context(running(folder / "controller.log", "slurmctld", "-D", "-c"))
        stack.enter_context(running(folder / "node.log", "slurmd", "-D", "-N", "n1"))
        wait_until(lambda: b"idle\n" in subprocess.run(["sinfo", "-ho%T"], capture_output=True).stdout, "no idle node")
        yield
