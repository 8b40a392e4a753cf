"""What the tests of names, outputs and exit statuses share. CMake names the build folder in MYLNA_BUILD_DIR."""

import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("MYLNA_BUILD_DIR", HERE.parent.parent / "build"))
MYLNA = BUILD / "bin" / "mylna"
SKIPPED = 77
# Reading libc's debug information would take most of the time, and no test may reach a real server.
ENVIRONMENT = {"PATH": os.environ["PATH"], "MYLNA_DEBUG_ROOT": "/absent"}


class Case(unittest.TestCase):
    """Programs are built once for a class. Each test has a folder that only its owner may write to."""

    @classmethod
    def setUpClass(cls):
        cls.programs = Path(tempfile.mkdtemp(prefix="mylna-results-"))
        cls.programs.chmod(0o755)
        cls.addClassCleanup(shutil.rmtree, cls.programs)

    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(dir=self.programs))
        self.folder.chmod(0o755)

    @classmethod
    def build(cls, source, *flags, name=None):
        program = cls.programs / (name or Path(source).stem)
        if not program.exists():
            subprocess.run(["gcc", "-g", "-O0", "-w", "-pthread", HERE / "programs" / source, *flags, "-o", program],
                           check=True)
        return program

    def mylna(self, *arguments, before=(), **environment):
        """`before` is a command that starts mylna. The result's `stdout` holds both streams."""
        result = subprocess.run([str(word) for word in (*before, MYLNA, *arguments)], cwd=self.folder,
                                env={**ENVIRONMENT, **environment}, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                                stderr=subprocess.STDOUT, text=True, errors="replace", timeout=120)
        if result.returncode == SKIPPED:
            self.skipTest(result.stdout)
        return result

    def script(self, name, text):
        (self.folder / name).write_text(text)
        (self.folder / name).chmod(0o755)
        return f"./{name}"

    def read_json(self, name):
        return json.loads((self.folder / name).read_text())
