"""Runs mylna-report in a scratch folder."""
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

BUILD = Path(os.environ.get("MYLNA_BUILD_DIR", Path(__file__).parents[2] / "build")).resolve()
REPORT = BUILD / "bin/mylna-report"
FIXTURES = Path(__file__).resolve().parent / "fixtures"
CALLGRIND = FIXTURES / "demo.callgrind"
MASSIF = FIXTURES / "demo.massif"
SAMPLES = FIXTURES / "go.pprof"


def needs(program):
    return unittest.skipUnless(shutil.which(program), f"{program} is not installed")


class ReportTest(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def write(self, name, content):
        (self.folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    def execute(self, *command, status=0):
        result = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, errors="replace",
                                timeout=60)
        self.assertEqual(result.returncode, status, result.stderr)
        return result

    def report(self, *arguments):
        return self.execute(REPORT, *arguments).stdout

    def error(self, *arguments, status=1):
        return self.execute(REPORT, *arguments, status=status).stderr

    def assertRow(self, text, row):
        """Some line starts with the row's words, whatever the spacing."""
        words = row.split()
        self.assertTrue(any(line.split()[:len(words)] == words for line in text.splitlines()),
                        f"no row '{row}' in:\n{text}")
