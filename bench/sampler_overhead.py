#!/usr/bin/env python3
"""Measures how much longer the workloads take under `mylna --tool=sample`.

Native and sampled runs alternate, and the fastest of each counts, since noise only adds time. The figure is
the program's own time: writing the profile, which starts when the program ends, is shown beside it.
"""
import argparse
import statistics
import sys
import tempfile
from pathlib import Path

from harness.measure import prepare_process, run
from harness.workloads import Workload, workloads

LIMIT_PERCENT = 3
MODES = {"perf": "--sample-method=perf", "ptrace": "--sample-method=ptrace", "wall": "--clock=wall"}
STOPWATCH = ["bash", "-c", 'a=$EPOCHREALTIME; "$@"; s=$?; echo $a $EPOCHREALTIME >stopwatch; exit $s', "stopwatch"]


def fastest(prefixes: dict[str, list[str]], workload: Workload, work: Path,
            repeat: int) -> dict[str, tuple[float, float]]:
    """By mode: the program's seconds, and the seconds spent around it."""
    times: dict[str, list[tuple[float, float]]] = {mode: [] for mode in prefixes}
    results = set()
    for _ in range(repeat):
        for mode, prefix in prefixes.items():
            whole = run([*prefix, *STOPWATCH], workload, work)
            results.add(whole.result)
            if len(results) > 1:
                sys.exit(f"{mode} changed the output or status: {(work / 'stderr').read_text()[-300:]}")
            start, end = map(float, (work / "stopwatch").read_text().replace(",", ".").split())
            times[mode].append((end - start, whole.seconds - (end - start)))
    return {mode: min(runs) for mode, runs in times.items()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--product", type=Path, default=Path(__file__).parent.parent / "build/bin/mylna")
    parser.add_argument("--only", default="", help="workload names, comma-separated")
    parser.add_argument("--scale", type=float, default=2.0, help="size of the work")
    parser.add_argument("--repeat", type=int, default=7)
    options = parser.parse_args()
    prepare_process()

    sampler = [str(options.product.resolve()), "-q", "--tool=sample", "--sample-out-file=profile"]
    prefixes = {mode: [*sampler, flag] for mode, flag in MODES.items()}
    prefixes["native"] = []
    ratios: dict[str, list[float]] = {mode: [] for mode in MODES}
    print(f"{'workload':18}{'native':>9}", *(f"{mode:>8}" for mode in MODES), "  start and writing")
    with tempfile.TemporaryDirectory() as folder:
        known = workloads(Path(folder), options.scale)
        for name in options.only.split(",") if options.only else known:
            times = fastest(prefixes, known[name](), Path(folder), options.repeat)
            for mode in MODES:
                ratios[mode].append(times[mode][0] / times["native"][0])
            print(f"{name:18}{times['native'][0]:7.2f} s", *(f"{ratios[mode][-1] - 1:+8.1%}" for mode in MODES),
                  f"  {times['perf'][1]:.2f} s", flush=True)
    means = {mode: statistics.geometric_mean(each) - 1 for mode, each in ratios.items()}
    print(f"{'geometric mean':27}", *(f"{mean:+8.1%}" for mean in means.values()))
    return int(100 * means["perf"] > LIMIT_PERCENT)


if __name__ == "__main__":
    sys.exit(main())
