"""Runs one build of a case natively and under a checker."""
import functools
import os
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path

from .build import Builder, BuildError
from .case import Case
from .match import find_faults

SKIP_STATUS = 77


class Verdict(Enum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"


@dataclass
class Outcome:
    title: str
    verdict: Verdict
    remarks: list[str] = field(default_factory=list)
    command: str = ""
    log: str = ""
    seconds: float = 0


@dataclass
class Checker:
    program: Path
    flags: list[str]
    tools: list[str]
    timeout: float

    @property
    def is_valgrind(self) -> bool:
        return self.program.resolve().name.startswith("valgrind")

    def command(self, tool: str, case: Case, program: Path) -> list[str]:
        checks = ["--leak-check=full", "--num-callers=30", *case.arguments] if tool == "memcheck" else []
        return [str(self.program), f"--tool={tool}", "--log-file=log.%p", *checks, *self.flags, str(program)]


@dataclass
class Run:
    status: int | None  # None after a timeout
    stdout: bytes
    stderr: str
    log: str
    seconds: float


@functools.cache
def cpu_features() -> set[str]:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    return set(next(line for line in lines if line.startswith("flags")).split())


def execute(command: list[str], timeout: float) -> Run:
    """Runs in an empty folder, and in a session of its own so that a timeout ends its children too."""
    with tempfile.TemporaryDirectory() as name, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        start = time.perf_counter()
        environment = {**os.environ, "VALGRIND_OPTS": "", "DEBUGINFOD_URLS": "", "HOME": name}
        process = subprocess.Popen(command, cwd=name, env=environment, stdin=subprocess.DEVNULL, stdout=out,
                                   stderr=err, start_new_session=True)
        status: int | None = None
        try:
            status = process.wait(timeout)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        out.seek(0)
        err.seek(0)
        log = "\n".join(path.read_text(errors="replace") for path in sorted(Path(name).glob("log.*")))
        return Run(status, out.read(), err.read().decode(errors="replace"), log, time.perf_counter() - start)


def status_faults(case: Case, run: Run) -> list[str]:
    if run.status == case.status:
        return []
    fault = "timed out" if run.status is None else f"exit status {run.status}, not {case.status}"
    return [fault, *run.stderr.splitlines()[-3:]]


def try_tool(title: str, case: Case, tool: str, command: list[str], native: Run | None, timeout: float) -> Outcome:
    run = execute(command, timeout)
    if run.status == SKIP_STATUS and native is None:
        return Outcome(title, Verdict.SKIPPED, run.stderr.splitlines())
    faults = status_faults(case, run)
    if native is not None and run.stdout != native.stdout:
        faults.append(f"the output is {run.stdout[:200]!r}, and natively {native.stdout[:200]!r}")
    if tool == "memcheck":
        faults += find_faults(case, run.log)
    verdict = Verdict.FAILED if faults else Verdict.PASSED
    return Outcome(title, verdict, faults[:10], shlex.join(command), run.log + run.stderr, run.seconds)


def reason_to_skip(case: Case, build: list[str], checker: Checker) -> str:
    if lacking := set(case.cpu_features) - cpu_features():
        return f"this CPU lacks {', '.join(sorted(lacking))}"
    if shutil.which(build[0]) is None:
        return f"{build[0]} is not installed"
    if checker.is_valgrind and case.valgrind_differs:
        return f"Valgrind differs: {case.valgrind_differs}"
    return ""


def try_case(case: Case, build: list[str], builder: Builder, checker: Checker, repeat: int) -> list[Outcome]:
    title = f"{case.name} [{' '.join(build)}]"
    if reason := reason_to_skip(case, build, checker):
        return [Outcome(title, Verdict.SKIPPED, [reason])]
    try:
        program = builder.program(case, build)
    except BuildError as error:
        return [Outcome(title, Verdict.FAILED, ["does not build", str(error)])]

    native = execute([str(program)], checker.timeout) if case.is_transparent else None
    if native is not None and native.status == SKIP_STATUS:
        return [Outcome(title, Verdict.SKIPPED, native.stderr.splitlines())]
    if native is not None and (faults := status_faults(case, native)):
        return [Outcome(f"{title} natively", Verdict.FAILED, faults)]
    tools = [tool for tool in checker.tools if tool == "memcheck" or native is not None]
    return [try_tool(f"{title} {tool}", case, tool, checker.command(tool, case, program), native, checker.timeout)
            for tool in tools for _ in range(repeat)]
