"""scripts/bisect-regions and the flag that it turns."""
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[2] / "scripts/bisect-regions"

# A stand-in for mylna whose first 37 regions are sound.
FAULTY = """#!/bin/sh
[ "${1#*=}" -lt 38 ] || { echo "--1-- block 0x38, version 0"; echo "--1-- end of block"; exit 1; } >&2
"""


def bisect(*command):
    return subprocess.run([SCRIPT, *command], capture_output=True, text=True)


class Bisect(unittest.TestCase):
    def test_finds_the_first_failing_count(self):
        with tempfile.TemporaryDirectory() as folder:
            checker = Path(folder, "checker")
            checker.write_text(FAULTY)
            checker.chmod(0o755)
            self.assertEqual(bisect(checker).stdout,
                             "The command fails from --simple-regions-from=38 on.\n"
                             "block 0x38, version 0\nend of block\n")

    def test_blames_no_region_for_the_programs_own_failure(self):
        self.assertIn("no region is to blame", bisect(os.environ["MYLNA"], "/bin/false").stderr)

    def test_the_last_ordinary_region_is_printed(self):
        log = subprocess.run([os.environ["MYLNA"], "-q", "--simple-regions-from=20", "/bin/true"], check=True,
                             capture_output=True, text=True).stderr
        self.assertEqual(log.count("as instrumented:"), 1)
