"""The hot code that is emitted for common patterns. UPDATE_SNAPSHOTS=1 rewrites the expected files."""
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent


def without_layout(code):
    """Host addresses, padding and the offsets of thread slots change with every build."""
    slots = {}
    code = re.sub(r"fs:\[0x\w+\]", lambda slot: f"fs:[slot{slots.setdefault(slot[0], len(slots))}]", code)
    code = re.sub(r"^--\d+-- +\w+  ", "    ", code, flags=re.M)
    code = re.sub(r"^    nop.*\n", "", code, flags=re.M)
    code = re.sub(r"gs:\[0x\w+\]", lambda slot: f"gs:[slot{slots.setdefault(slot[0], len(slots))}]", code)
    return re.sub(r"^(    (?:j\w+|call)) 0x\w+$", r"\1 ...", code, flags=re.M)


class Snapshots(unittest.TestCase):
    maxDiff = None

    def check(self, tool):
        with tempfile.TemporaryDirectory() as folder:
            program = Path(folder, "patterns")
            subprocess.run(["gcc", "-nostdlib", "-static", HERE / "patterns.S", "-o", program], check=True)
            symbols = subprocess.check_output(["nm", "-n", program], text=True)
            patterns = {int(address, 16): name for address, name in re.findall(r"(\w+) t pattern_(\w+)", symbols)}
            addresses = ",".join(map(hex, patterns))
            dump = subprocess.run([os.environ["MYLNA"], "-q", f"--tool={tool}", f"--dump-blocks={addresses}", program],
                                  cwd=folder, check=True, capture_output=True, text=True).stderr
        blocks = re.findall(r"block (0x\w+), version 0\n.*?-- hot:\n(.*?)--\d+-- cold:", dump, flags=re.S)
        self.assertEqual([int(address, 16) for address, _ in blocks], list(patterns))
        actual = "\n".join(f"{patterns[int(address, 16)]}:\n{without_layout(code)}" for address, code in blocks)
        expected = HERE / "expected" / f"{tool}.txt"
        if os.environ.get("UPDATE_SNAPSHOTS"):
            expected.write_text(actual)
        self.assertEqual(actual, expected.read_text())

    def test_translation_alone(self):
        self.check("none")

    def test_memcheck(self):
        self.check("memcheck")

    def test_callgrind(self):
        self.check("callgrind")
