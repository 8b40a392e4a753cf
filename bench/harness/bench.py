"""Runs workloads side by side: natively, under each checker and with AddressSanitizer."""
import sys
from dataclasses import dataclass, field
from pathlib import Path

from .measure import COMMON_FLAGS, Run, median_run
from .workloads import Workload, workloads

NATIVE, PEER, PRODUCT, SANITIZER = "native", "Valgrind", "mylna", "AddressSanitizer"
Runs = dict[str, Run]  # by column


@dataclass
class Bench:
    checkers: dict[str, str]  # programs by column
    work: Path
    scale: float
    repeat: int
    only: list[str]
    wrong: list[str] = field(default_factory=list)
    suites: dict[tuple[str, ...], dict[str, Runs]] = field(default_factory=dict)  # by flags, then by workload

    def measure(self, title: str, workload: Workload, flags: list[str], *, repeat: int = 0,
                columns: tuple[str, ...] = (PEER, PRODUCT, SANITIZER)) -> Runs:
        """A run whose output or status is not the native one is listed in `wrong`."""
        repeat = repeat or self.repeat
        runs = {NATIVE: median_run([], workload, self.work, max(repeat, 3))}
        if runs[NATIVE].result[0] != 0:
            sys.exit(f"{title} fails natively: {(self.work / 'stderr').read_text()[-300:]}")
        strict = ["--error-exitcode=99"] if workload.clean else []
        for column, program in self.checkers.items():
            if column in columns:
                runs[column] = median_run([program, *COMMON_FLAGS, *strict, *flags], workload, self.work, repeat)
        if SANITIZER in columns and workload.sanitized:
            runs[SANITIZER] = median_run([], workload.sanitized(), self.work, repeat)
        self.wrong += [f"{title} {' '.join(flags)} under {column} (exit {run.result[0]})"
                       for column, run in runs.items() if run.result != runs[NATIVE].result]
        print(title, *flags, "|", ", ".join(f"{column} {run.seconds:.3f} s {run.peak_kib // 1024} MiB"
                                            for column, run in runs.items()), file=sys.stderr, flush=True)
        return runs

    def workload(self, name: str, *flags: str) -> Runs:
        """Rows share their runs. AddressSanitizer stands beside plain Memcheck only."""
        suite = self.suites.setdefault(flags, {})
        if name not in suite:
            columns = (PEER, PRODUCT) if flags else (PEER, PRODUCT, SANITIZER)
            suite[name] = self.measure(name, workloads(self.work, self.scale)[name](), list(flags), columns=columns)
        return suite[name]

    def suite(self, *flags: str) -> dict[str, Runs]:
        return {name: self.workload(name, *flags) for name in self.only or workloads(self.work, self.scale)}
