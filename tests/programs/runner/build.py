"""Compiles test programs, and keeps them for later runs."""
import hashlib
import subprocess
from dataclasses import dataclass
from pathlib import Path

from .case import Case

CXX_DRIVERS = {"gcc": "g++", "clang": "clang++"}


class BuildError(Exception):
    """The compiler failed."""


@dataclass
class Builder:
    cache: Path
    include: Path
    extra_flags: list[str]

    def command(self, case: Case, build: list[str]) -> list[str]:
        compiler, *flags = build
        driver = [CXX_DRIVERS[compiler], "-std=c++17"] if case.source.suffix == ".cpp" else [compiler]
        # The programs are wrong on purpose, so warnings are off.
        return [*driver, "-g", "-w", "-pthread", "-D_GNU_SOURCE", f"-I{self.include}", str(case.source), *flags,
                *self.extra_flags]

    def program(self, case: Case, build: list[str]) -> Path:
        command = self.command(case, build)
        files = [case.source, self.include / "support.h", *sorted(case.source.parent.rglob("*.h"))]
        inputs = b"".join(file.read_bytes() for file in files) + repr(command).encode()
        folder = self.cache / f"{case.source.stem}-{hashlib.sha256(inputs).hexdigest()[:12]}"
        program = folder / case.source.stem
        finished = folder / "finished"
        if not finished.exists():
            folder.mkdir(parents=True, exist_ok=True)
            compile_in(folder, [*command, "-o", str(program)])
            if case.has_plugin:
                compile_in(folder, [*command, "-DPLUGIN", "-shared", "-fPIC", "-o", f"{program}.so"])
            finished.touch()
        return program


def compile_in(folder: Path, command: list[str]) -> None:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode != 0:
        raise BuildError(done.stderr[:1000])
