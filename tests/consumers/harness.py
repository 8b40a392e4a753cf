"""What the tests of mylna's consumers share. CMake names the build folder in MYLNA_BUILD_DIR."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("MYLNA_BUILD_DIR", HERE.parent.parent / "build"))
MYLNA = BUILD / "bin" / "mylna"
VGDB = BUILD / "compat" / "vgdb"
COMPAT = BUILD / "compat"
PATIENCE = 90


def needs(*programs):
    missing = [program for program in programs if shutil.which(program) is None]
    return unittest.skipIf(missing, f"not installed: {', '.join(missing)}")


def run(*command, **arguments):
    """The standard output of the result holds both streams."""
    return subprocess.run([str(word) for word in command], stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                          text=True, errors="replace", timeout=PATIENCE, **arguments)


def library_path(name):
    path = run("gcc", f"-print-file-name={name}").stdout.strip()
    if not os.path.isabs(path):
        raise FileNotFoundError(f"{name} is not installed")
    return path


class Case(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(tempfile.mkdtemp(prefix="mylna-consumers-"))
        cls.addClassCleanup(shutil.rmtree, cls.folder)

    @classmethod
    def build(cls, source, *flags, compiler="gcc", name=None):
        program = cls.folder / (name or Path(source).stem)
        if not program.exists():
            subprocess.run([compiler, "-g", "-O0", "-w", "-pthread", HERE / "programs" / source, *flags,
                            "-o", program], check=True)
        return program

    def start(self, *command, **arguments):
        process = subprocess.Popen([str(word) for word in command], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                   stderr=subprocess.STDOUT, text=True, **arguments)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def read_until(self, process, text):
        seen = ""
        for line in process.stdout:
            seen += line
            if text in line:
                return seen
        self.fail(f"no {text!r} in:\n{seen}")

    def assert_in_order(self, output, *texts):
        position = 0
        for text in texts:
            position = output.find(text, position)
            self.assertGreaterEqual(position, 0, f"no {text!r} at its place in:\n{output}")
            position += len(text)
