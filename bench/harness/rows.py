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
    target: str
    met: bool | None  # None if a checker that the target needs did not run


Figures = dict[str, float]  # by column


def slowdown(runs: Runs) -> Figures:
    return {column: run.seconds / runs[NATIVE].seconds for column, run in runs.items() if column != NATIVE}


def memory_ratio(runs: Runs) -> Figures:
    return {column: run.peak_kib / runs[NATIVE].peak_kib for column, run in runs.items() if column != NATIVE}


def combine(figures: list[Figures], summary: Callable[[list[float]], float]) -> Figures:
    return {column: summary([each[column] for each in figures if column in each])
            for column in {column for each in figures for column in each}}


def ratio_row(measure: str, figures: Figures, limit: float) -> Row:
    return Row(measure, {column: f"{value:.2f}x" for column, value in figures.items()}, f"at most {limit:g}x",
               figures[PRODUCT] <= limit if PRODUCT in figures else None)


def race_row(measure: str, runs: Runs, speedup: float, memory: str = "", frugal: bool = True) -> Row:
    cells = {column: f"{run.seconds:.3g} s" + (f", {run.peak_kib // 1024} MiB" if memory else "")
             for column, run in runs.items()}
    met = None
    if PEER in runs and PRODUCT in runs:
        achieved = runs[PEER].seconds / runs[PRODUCT].seconds
        cells[PRODUCT] += f" ({achieved:.1f}x as fast)"
        met = achieved >= speedup and frugal
    return Row(measure, cells, f"{speedup:g}x as fast" + (f", {memory}" if memory else ""), met)


def mean_slowdown(bench: Bench, *flags: str) -> Figures:
    return combine([slowdown(runs) for runs in bench.suite(*flags).values()], statistics.geometric_mean)


def without_sanitizer(figures: Figures) -> Figures:
    """It runs only some workloads, so its mean over them is not comparable."""
    return {column: value for column, value in figures.items() if column != SANITIZER}


def memcheck(bench: Bench) -> Iterator[Row]:
    slowdowns = [slowdown(runs) for runs in bench.suite().values()]
    yield ratio_row("Memcheck, geometric mean against native", without_sanitizer(mean_slowdown(bench)), 4)
    yield ratio_row("Memcheck, worst workload", without_sanitizer(combine(slowdowns, max)), 10)
    if sanitized := [each for each in slowdowns if SANITIZER in each]:
        means = combine(sanitized, statistics.geometric_mean)
        yield Row("Memcheck, the C and C++ workloads", {column: f"{mean:.2f}x" for column, mean in means.items()},
                  "", None)


def origins(bench: Bench) -> Iterator[Row]:
    """They are mylna's default, and not Valgrind's."""
    yield ratio_row("with --track-origins=yes", mean_slowdown(bench, "--track-origins=yes"), 5)


def callgrind(bench: Bench) -> Iterator[Row]:
    yield ratio_row("--tool=callgrind", mean_slowdown(bench, "--tool=callgrind"), 2.5)


def translation(bench: Bench) -> Iterator[Row]:
    yield ratio_row("--tool=none", mean_slowdown(bench, "--tool=none"), 1.3)


def two_threads(bench: Bench) -> Iterator[Row]:
    one, two = slowdown(bench.workload("stencil")), slowdown(bench.workload("stencil_2threads"))
    yield ratio_row("two busy threads against one, over the native ratio",
                    {column: two[column] / one[column] for column in one}, 1.15)


def start_up(bench: Bench) -> Iterator[Row]:
    for command, speedup in ((["/bin/true"], 15), (["/usr/bin/python3", "-c", "pass"], 8)):
        title = " ".join(command).removeprefix("/usr/bin/")
        runs = bench.measure(title, Workload(command), [], repeat=max(bench.repeat, 7))
        yield race_row(f"start-up: {title}", runs, speedup)


def live_blocks(bench: Bench) -> Iterator[Row]:
    workload = compiled(bench.work, "live_blocks.c", "gcc -O2 -g", 10_000_000)
    runs = bench.measure("live_blocks", workload, ["--leak-check=full"])
    frugal = PEER in runs and PRODUCT in runs and runs[PRODUCT].peak_kib < runs[PEER].peak_kib
    yield race_row("10 million live blocks with a full leak check", runs, 5, "in less memory", frugal)


def many_threads(bench: Bench) -> Iterator[Row]:
    workload = compiled(bench.work, "many_threads.c", "gcc -O2 -g -pthread", 1000)
    runs = bench.measure("many_threads", workload, ["--max-threads=1100"])
    frugal = PRODUCT in runs and runs[PRODUCT].peak_kib < 300 << 10
    yield race_row("1,000 threads alive", runs, 20, "under 300 MiB", frugal)


def touched(bench: Bench) -> Iterator[Row]:
    runs = bench.measure("touch", compiled(bench.work, "touch.c", "gcc -O2 -g", 2048), [], repeat=1)
    yield ratio_row("peak memory against native, 2 GiB touched", memory_ratio(runs), 1.5)


def workload_memory(bench: Bench) -> Iterator[Row]:
    ratios = [without_sanitizer(memory_ratio(runs)) for runs in bench.suite().values()]
    means = combine(ratios, statistics.geometric_mean)
    yield Row("peak memory against native on the workloads, helper processes included",
              {column: f"{mean:.2f}x" for column, mean in means.items()}, "no more than Valgrind",
              means[PRODUCT] <= means[PEER] if PEER in means and PRODUCT in means else None)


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
    yield ratio_row("time per allocation, alloc_tree 20 48 against 17 38", {PRODUCT: growth}, 1.5)
    yield ratio_row("time per allocation, 50 callers against 12", {PRODUCT: deep.seconds / large.seconds}, 1.5)
    yield ratio_row("peak memory, 48 rounds against 12", {PRODUCT: large.peak_kib / brief.peak_kib}, 1.05)


ROWS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "memcheck": memcheck, "origins": origins, "callgrind": callgrind, "none": translation,
    "two-threads": two_threads, "start-up": start_up, "blocks": live_blocks, "threads": many_threads,
    "touched": touched, "memory": workload_memory, "tree": tree_scaling}
