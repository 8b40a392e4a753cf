"""Builds the test programs, profiles them, and reads the files with a parser of its own."""
import atexit
import functools
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from collections import Counter, defaultdict
from pathlib import Path

HERE = Path(__file__).resolve().parent
BIN = Path(os.environ.get("MYLNA_BUILD_DIR", HERE.parents[1] / "build")) / "bin"
WORK = Path(tempfile.mkdtemp(prefix="massif-test-"))
atexit.register(shutil.rmtree, WORK)
ENVIRONMENT = {**os.environ, "MYLNA_DEBUG_ROOT": str(WORK), "DEBUGINFOD_URLS": ""}
COLUMNS = ("peak", "bytes", "blocks", "short_lived", "unfreed_bytes", "unfreed_blocks")


def needs(program):
    return unittest.skipUnless(shutil.which(program), f"{program} is not installed")


@functools.cache
def build(source, *flags):
    output = Path(tempfile.mkdtemp(dir=WORK)) / Path(source).stem
    compiler = ["g++", "-O2"] if source.endswith(".cpp") else ["gcc", "-O0", "-fno-builtin"]
    subprocess.run([*compiler, "-g", "-pthread", HERE / "programs" / source, "-o", output, *flags], check=True)
    return output


def function_of(label):
    return re.sub(r"^0x\w+: | \([^()]*\)$", "", label)


class Snapshot:
    def __init__(self, text):
        fields = dict(re.findall(r"^(\w+)=(.*)", text, re.M))
        self.time, self.heap, self.extra, self.stacks = (
            int(fields[name]) for name in ("time", "mem_heap_B", "mem_heap_extra_B", "mem_stacks_B"))
        self.total = self.heap + self.extra + self.stacks
        self.kind = fields["heap_tree"]
        self.tree = Counter()  # bytes by path of functions, the innermost first
        path = []
        for indent, size, label in re.findall(r"^( *)n\d+: (\d+) (.*)", text, re.M):
            path[len(indent):] = [function_of(label)]
            if int(size):
                self.tree[tuple(path[1:])] += int(size)

    def sites(self):
        return {path[0]: size for path, size in self.tree.items() if len(path) == 1}


class Heap:
    def __init__(self, path):
        self.path = path
        self.text = path.read_text()
        self.snapshots = [Snapshot(part) for part in self.text.split("\nsnapshot=")[1:]]
        self.peak = next((each for each in self.snapshots if each.kind == "peak"), None)
        self.figures = defaultdict(Counter)  # by the innermost function
        frames = re.findall(r"^  n0: 0 frame (.*)", self.text, re.M)
        for numbers, first in re.findall(r"^  n0: 0 stack (.*) @ (\d+)", self.text, re.M):
            self.figures[function_of(frames[int(first)])].update(dict(zip(COLUMNS, map(int, numbers.split()))))


class Run:
    def __init__(self, command, *flags, runner=BIN / "mylna", status=0, name="out"):
        self.folder = Path(tempfile.mkdtemp(dir=WORK))
        done = subprocess.run([runner, "--tool=massif", f"--massif-out-file={name}", *flags, *command],
                              cwd=self.folder, env=ENVIRONMENT, capture_output=True, text=True, timeout=120)
        assert done.returncode == status, (done.returncode, done.stderr)
        self.log = done.stderr
        self.output = done.stdout
        self.files = sorted(path.name for path in self.folder.iterdir())

    def read(self, name="out"):
        return Heap(self.folder / name)


def known(case, *flags, **more):
    return Run([build("known.c"), case], *flags, **more).read()
