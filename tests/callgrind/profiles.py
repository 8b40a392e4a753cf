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
WORK = Path(tempfile.mkdtemp(prefix="callgrind-test-"))
atexit.register(shutil.rmtree, WORK)
# Without the C library's debug information, a run takes a third of the time.
ENVIRONMENT = {**os.environ, "MYLNA_DEBUG_ROOT": str(WORK), "DEBUGINFOD_URLS": ""}
PLAIN = ["--compress-strings=no", "--compress-pos=no"]


def needs(program):
    return unittest.skipUnless(shutil.which(program), f"{program} is not installed")


@functools.cache
def build(source, *flags):
    output = Path(tempfile.mkdtemp(dir=WORK)) / Path(source).stem
    compiler = "g++" if source.endswith(".cpp") else "gcc"
    subprocess.run([compiler, "-g", "-O2", HERE / "programs" / source, "-o", output, *flags], check=True)
    return output


def host_of(name):
    inlined = re.fullmatch(r".* \[inlined in (.*)\]", name)
    return inlined[1] if inlined else name


class Profile:
    """One uncompressed file. Costs are Counters by event, and inlined functions are folded into their hosts."""

    def __init__(self, path):
        self.path = path
        self.text = path.read_text()
        self.own = defaultdict(Counter)
        self.lines = defaultdict(Counter)
        self.inclusive = defaultdict(Counter)  # by caller and callee
        self.calls = Counter()
        self.objects = {}
        self.totals = Counter()
        events, positions, function, callee, count, place = [], 1, "", "", None, ""
        for line in self.text.splitlines():
            key, _, value = line.partition("=")
            if line.startswith("events:"):
                events = line.split()[1:]
            elif line.startswith("positions:"):
                positions = len(line.split()) - 1
            elif key == "ob":
                place = value
            elif key == "fn":
                function = host_of(value)
                self.objects[function] = place
            elif key == "cfn":
                callee = value
            elif key == "calls":
                count = int(value.split()[0])
            elif line[:1].isdigit():
                words = line.split()
                costs = dict(zip(events, map(int, words[positions:])))
                if count is None:
                    self.own[function].update(costs)
                    self.lines[function, int(words[positions - 1])].update(costs)
                    self.totals.update(costs)
                elif host_of(callee) == callee:
                    self.calls[function, callee] += count
                    self.inclusive[function, callee].update(costs)
                count = None

    def instructions(self, program=None):
        return {name: costs["Ir"] for name, costs in self.own.items()
                if costs["Ir"] and (program is None or self.objects[name] == str(program))}

    def unbalanced(self):
        """The called functions whose own and callees' costs are not what their callers were charged."""
        balance = defaultdict(Counter)
        for (caller, callee), costs in self.inclusive.items():
            balance[callee].update(costs)
        for (caller, callee), costs in self.inclusive.items():
            if caller in balance:
                balance[caller].subtract(costs)
        for name, costs in balance.items():
            costs.subtract(self.own[name])
        return {name: dict(costs) for name, costs in balance.items() if any(costs.values())}


class Run:
    def __init__(self, command, *flags, tool="callgrind", runner=BIN / "mylna", status=0, name="out"):
        self.folder = Path(tempfile.mkdtemp(dir=WORK))
        plain = PLAIN if tool == "callgrind" else []
        done = subprocess.run([runner, f"--tool={tool}", f"--{tool}-out-file={self.folder}/{name}", *plain, *flags,
                               *map(str, command)], env=ENVIRONMENT, capture_output=True, text=True, timeout=120)
        assert done.returncode == status, (done.returncode, done.stderr)
        self.log = done.stderr
        self.output = done.stdout
        self.files = sorted(path.name for path in self.folder.iterdir())

    def read(self, name="out"):
        return Profile(self.folder / name)


def profile(command, *flags, **more):
    return Run(command, *flags, **more).read()
