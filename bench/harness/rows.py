"""The rows of the performance table."""
import statistics
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from .bench import NATIVE, PEER, PRODUCT, SANITIZER, Bench, Runs
from .workloads import Workload, alloc_tree, compiled


@dataclass
class Row:
    measure: str
    cells: dict[str, str]  # by column


Figures = dict[str, float]  # by column


def slowdown(runs: Runs) -> Figures:
    return {column: run.seconds / runs[NATIVE].seconds for column, run in runs.items() if column != NATIVE}


def memory_ratio(runs: Runs) -> Figures:
    return {column: run.peak_kib / runs[NATIVE].peak_kib for column, run in runs.items() if column != NATIVE}


def combine(figures: list[Figures], summary: Callable[[list[float]], float]) -> Figures:
    return {column: summary([each[column] for each in figures if column in each])
            for column in {column for each in figures for column in each}}


def ratio_row(measure: str, figures: Figures) -> Row:
    return Row(measure, {column: f"{value:.2f}x" for column, value in figures.items()})


def time_row(measure: str, runs: Runs) -> Row:
    cells = {column: f"{run.seconds:.3g} s, {run.peak_kib // 1024} MiB" for column, run in runs.items()}
    if PEER in runs and PRODUCT in runs:
        cells[PRODUCT] += f" ({runs[PEER].seconds / runs[PRODUCT].seconds:.1f}x as fast)"
    return Row(measure, cells)


def mean_slowdown(bench: Bench, *flags: str) -> Figures:
    return combine([slowdown(runs) for runs in bench.suite(*flags).values()], statistics.geometric_mean)


def without_sanitizer(figures: Figures) -> Figures:
    """It runs only some workloads, so its mean over them is not comparable."""
    return {column: value for column, value in figures.items() if column != SANITIZER}


def memcheck(bench: Bench) -> Iterator[Row]:
    slowdowns = [slowdown(runs) for runs in bench.suite().values()]
    yield ratio_row("Memcheck, geometric mean against native", without_sanitizer(mean_slowdown(bench)))
    yield ratio_row("Memcheck, worst workload", without_sanitizer(combine(slowdowns, max)))
    if sanitized := [each for each in slowdowns if SANITIZER in each]:
        yield ratio_row("Memcheck, the C and C++ workloads", combine(sanitized, statistics.geometric_mean))


def mean_with(*flags: str) -> Callable[[Bench], Iterator[Row]]:
    def rows(bench: Bench) -> Iterator[Row]:
        yield ratio_row(" ".join(flags), mean_slowdown(bench, *flags))

    return rows


def plain_memcheck(bench: Bench) -> Iterator[Row]:
    """Valgrind's defaults. It has no flag for bounds, so it does not take part."""
    flags = ("--track-origins=no", "--check-bounds=no", "--read-var-info=no")
    slowdowns = [slowdown(runs) for runs in bench.suite(*flags, columns=(PRODUCT,)).values()]
    yield ratio_row(" ".join(flags), combine(slowdowns, statistics.geometric_mean))


def two_threads(bench: Bench) -> Iterator[Row]:
    one, two = slowdown(bench.workload("stencil")), slowdown(bench.workload("stencil_2threads"))
    yield ratio_row("two busy threads against one, over the native ratio",
                    {column: two[column] / one[column] for column in one})


def start_up(bench: Bench) -> Iterator[Row]:
    for command in (["/bin/true"], ["/usr/bin/python3", "-c", "pass"]):
        title = " ".join(command).removeprefix("/usr/bin/")
        yield time_row(f"start-up: {title}", bench.measure(title, Workload(command), [], repeat=max(bench.repeat, 7)))


def live_blocks(bench: Bench) -> Iterator[Row]:
    workload = compiled(bench.work, "live_blocks.c", "gcc -O2 -g", 10_000_000)
    yield time_row("10 million live blocks with a full leak check",
                   bench.measure("live_blocks", workload, ["--leak-check=full"], peer_repeat=bench.peer_repeat))


def many_threads(bench: Bench) -> Iterator[Row]:
    workload = compiled(bench.work, "many_threads.c", "gcc -O2 -g -pthread", 1000)
    yield time_row("1,000 threads alive",
                   bench.measure("many_threads", workload, ["--max-threads=1100"], peer_repeat=bench.peer_repeat))


def touched(bench: Bench) -> Iterator[Row]:
    runs = bench.measure("touch", compiled(bench.work, "touch.c", "gcc -O2 -g", 2048), [], repeat=1)
    yield ratio_row("peak memory against native, 2 GiB touched", memory_ratio(runs))


def workload_memory(bench: Bench) -> Iterator[Row]:
    ratios = [without_sanitizer(memory_ratio(runs)) for runs in bench.suite().values()]
    yield ratio_row("peak memory against native on the workloads, helper processes included",
                    combine(ratios, statistics.geometric_mean))


def tree_scaling(bench: Bench) -> Iterator[Row]:
    """Without Valgrind, which would take hours."""
    def grow(depth: int, rounds: int, callers: int) -> Runs:
        return bench.measure(f"alloc_tree {depth} {rounds}", alloc_tree(bench.work, depth, rounds),
                             [f"--num-callers={callers}"], repeat=1, columns=(PRODUCT,))

    def allocations(depth: int, rounds: int) -> int:
        return ((2 << depth) - 1) * rounds

    if PRODUCT not in bench.checkers:
        return
    small, large, deep, brief = (grow(*shape)[PRODUCT] for shape in
                                 ((17, 38, 12), (20, 48, 12), (20, 48, 50), (20, 12, 12)))
    growth = large.seconds / allocations(20, 48) / (small.seconds / allocations(17, 38))
    yield ratio_row("time per allocation, alloc_tree 20 48 against 17 38", {PRODUCT: growth})
    yield ratio_row("time per allocation, 50 callers against 12", {PRODUCT: deep.seconds / large.seconds})
    yield ratio_row("peak memory, 48 rounds against 12", {PRODUCT: large.peak_kib / brief.peak_kib})


ROWS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "memcheck": memcheck, "origins": mean_with("--track-origins=yes"), "plain": plain_memcheck,
    "callgrind": mean_with("--tool=callgrind"), "none": mean_with("--tool=none"),
    "massif": mean_with("--tool=massif"), "dhat": mean_with("--tool=dhat"),
    "cachegrind": mean_with("--tool=cachegrind", "--cache-sim=yes", "--branch-sim=yes"),
    "two-threads": two_threads, "start-up": start_up, "blocks": live_blocks, "threads": many_threads,
    "touched": touched, "memory": workload_memory, "tree": tree_scaling}
