"""Builds the test programs and profiles them. With DHAT_PEER=/path/to/valgrind, that runs in mylna's place."""
import atexit
import functools
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
BIN = Path(os.environ.get("MYLNA_BUILD_DIR", HERE.parents[1] / "build")).resolve() / "bin"
PEER = os.environ.get("DHAT_PEER")
WORK = Path(tempfile.mkdtemp(prefix="dhat-test-"))
atexit.register(shutil.rmtree, WORK)
ENVIRONMENT = {**os.environ, "MYLNA_DEBUG_ROOT": str(WORK), "DEBUGINFOD_URLS": ""}

Point = dict[str, Any]


@functools.cache
def build(source: str, *flags: str) -> str:
    output = Path(tempfile.mkdtemp(dir=WORK)) / Path(source).stem
    subprocess.run(["gcc", "-g", "-O0", "-fno-builtin", "-pthread", *flags, HERE / "programs" / source, "-o", output],
                   check=True)
    return str(output)


def run(*command: str | Path, folder: Path = WORK, status: int = 0) -> str:
    done = subprocess.run(command, cwd=folder, env=ENVIRONMENT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                          text=True, timeout=120)
    assert done.returncode == status, (done.returncode, done.stdout)
    return done.stdout


class Profile:
    def __init__(self, path: Path, log: str = "") -> None:
        self.path = path
        self.log = log
        self.file: dict[str, Any] = json.loads(path.read_text())

    def functions(self, point: Point) -> list[str]:
        return [self.file["ftbl"][frame].split()[1] for frame in point["fs"]]

    def points(self, function: str) -> list[Point]:
        return [point for point in self.file["pps"] if function in self.functions(point)]

    def figures(self, function: str, keys: str) -> list[Any]:
        """Of the one point that has this function in its stack."""
        [point] = self.points(function)
        return [point.get(key) for key in keys.split()]


def profiles(case: str, *flags: str, status: int = 0, build_flags: tuple[str, ...] = ()) -> list[Profile]:
    folder = Path(tempfile.mkdtemp(dir=WORK))
    log = run(PEER or BIN / "mylna", "--tool=dhat", *([] if PEER else ["--verify-regions=yes"]), *flags,
              build("known.c", *build_flags), case, folder=folder, status=status)
    return [Profile(path, log) for path in folder.glob("dhat.out.*")]


@functools.cache
def known(case: str, *flags: str) -> Profile:
    [profile] = profiles(case, *flags)
    return profile
