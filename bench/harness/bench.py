"""Runs workloads side by side: natively, under each checker and with AddressSanitizer."""
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from .measure import COMMON_FLAGS, Run, median, run
from .more_workloads import Suite
from .workloads import Workload

NATIVE, PEER, PRODUCT, SANITIZER = "native", "Valgrind", "mylna", "AddressSanitizer"
Runs = dict[str, Run]  # by column


@dataclass
class Bench:
    checkers: dict[str, str]  # programs by column
    work: Path
    scale: float
    repeat: int
    peer_repeat: int  # for the workloads, which take Valgrind an hour a round
    only: list[str]
    workloads: Callable[[Path, float], Suite]
    wrong: list[str] = field(default_factory=list)
    suites: dict[tuple[str, ...], dict[str, Runs]] = field(default_factory=dict)  # by flags, then by workload

    def measure(self, title: str, workload: Workload, flags: list[str], *, repeat: int = 0, peer_repeat: int = 0,
                columns: tuple[str, ...] = (PEER, PRODUCT, SANITIZER)) -> Runs:
        """A run whose output or status is not the native one is listed in `wrong`."""
        repeat = repeat or self.repeat
        strict = ["--error-exitcode=99"] if workload.clean else []
        plans: dict[str, tuple[list[str], Workload, int]] = {NATIVE: ([], workload, max(repeat, 3))}
        for column in (PRODUCT, SANITIZER, PEER):
            if column in columns and column in self.checkers:
                rounds = peer_repeat if peer_repeat and column == PEER else repeat
                plans[column] = [self.checkers[column], *COMMON_FLAGS, *strict, *flags], workload, rounds
            elif column in columns and column == SANITIZER and workload.sanitized:
                plans[column] = [], workload.sanitized(), repeat
        # The columns take turns, so that a slow spell of the machine meets them all.
        taken: dict[str, list[Run]] = {column: [] for column in plans}
        for turn in range(max(rounds for _, _, rounds in plans.values())):
            for column, (prefix, program, rounds) in plans.items():
                if turn < rounds:
                    taken[column].append(run(prefix, program, self.work))
                if taken[NATIVE][-1].result[0] != 0:
                    sys.exit(f"{title} fails natively: {(self.work / 'stderr').read_text()[-300:]}")
        runs = {column: median(each) for column, each in taken.items()}
        self.wrong += [f"{title} {' '.join(flags)} under {column} (exit {one.result[0]})"
                       for column, each in taken.items() for one in each if one.result != runs[NATIVE].result]
        print(title, *flags, "|", ", ".join(f"{column} {one.seconds:.3f} s {one.peak_kib // 1024} MiB"
                                            for column, one in runs.items()), file=sys.stderr, flush=True)
        return runs

    def workload(self, name: str, *flags: str, columns: tuple[str, ...] = (PEER, PRODUCT)) -> Runs:
        """Rows share their runs. AddressSanitizer stands beside plain Memcheck only."""
        suite = self.suites.setdefault(flags, {})
        if name not in suite:
            columns = columns if flags else (*columns, SANITIZER)
            suite[name] = self.measure(name, self.workloads(self.work, self.scale)[name](), list(flags),
                                       peer_repeat=self.peer_repeat, columns=columns)
        return suite[name]

    def suite(self, *flags: str, columns: tuple[str, ...] = (PEER, PRODUCT)) -> dict[str, Runs]:
        return {name: self.workload(name, *flags, columns=columns)
                for name in self.only or self.workloads(self.work, self.scale)}
