"""Times one command, and finds its peak memory."""
import contextlib
import ctypes
import hashlib
import os
import re
import resource
import subprocess
import threading
import time
from dataclasses import dataclass
from pathlib import Path

from .workloads import Workload

STACK_BYTES = 64 << 20
COMMON_FLAGS = ["-q", "--max-stackframe=20000000", f"--main-stacksize={STACK_BYTES}"]
PR_SET_CHILD_SUBREAPER = 36
SAMPLE_SECONDS = 0.1


@dataclass
class Run:
    seconds: float
    peak_kib: int
    result: tuple[int, str]


def prepare_process() -> None:
    resource.setrlimit(resource.RLIMIT_STACK, (STACK_BYTES, resource.getrlimit(resource.RLIMIT_STACK)[1]))
    # A checker's detached helpers then remain our descendants, whose memory can be found.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def helper_peaks(timer: int) -> dict[int, int]:
    """The peak KiB of each of our descendants, other than GNU time and the process that it measures."""
    parents = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            parents[int(stat.parent.name)] = int(stat.read_text().rpartition(")")[2].split()[1])
    family = {os.getpid()}
    while children := {pid for pid, parent in parents.items() if parent in family} - family:
        family |= children
    peaks = {}
    for pid in family - {os.getpid(), timer}:
        with contextlib.suppress(OSError):
            peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
            if peak and parents[pid] != timer:
                peaks[pid] = int(peak[1])
    return peaks


def run(prefix: list[str], workload: Workload, work: Path) -> Run:
    usage = work / "peak"
    environment = {**os.environ, "PYTHONHASHSEED": "0", "PERL_HASH_SEED": "0", "DEBUGINFOD_URLS": "",
                   "XDG_CACHE_HOME": str(work)}
    helpers: dict[int, int] = {}
    finished = threading.Event()

    def watch_helpers(timer: int) -> None:
        while not finished.wait(SAMPLE_SECONDS):
            helpers.update(helper_peaks(timer))

    with open(workload.stdin or os.devnull, "rb") as stdin, open(work / "stderr", "wb") as stderr:
        start = time.perf_counter()
        process = subprocess.Popen(["/usr/bin/time", "-f", "%M", "-o", str(usage), *prefix, *workload.command],
                                   stdin=stdin, stdout=subprocess.PIPE, stderr=stderr, cwd=work, env=environment)
        watcher = threading.Thread(target=watch_helpers, args=[process.pid], daemon=True)
        watcher.start()
        output, _ = process.communicate()
        seconds = time.perf_counter() - start
    finished.set()
    watcher.join()
    return Run(seconds, int(usage.read_text().split()[-1]) + sum(helpers.values()),
               (process.returncode, hashlib.sha256(output).hexdigest()))


def median(runs: list[Run]) -> Run:
    return sorted(runs, key=lambda each: each.seconds)[len(runs) // 2]


def median_run(prefix: list[str], workload: Workload, work: Path, repeat: int) -> Run:
    return median([run(prefix, workload, work) for _ in range(repeat)])
