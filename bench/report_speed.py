#!/usr/bin/env python3
"""Times mylna-report against callgrind_annotate on a generated Callgrind profile."""
import argparse
import os
import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path

LINES_PER_FUNCTION = 120
CALLS_PER_FUNCTION = 6
BYTES_PER_FUNCTION = 2400


def function_body(index: int, count: int, generator: random.Random, totals: list[int]) -> str:
    """One function, shaped as by --dump-instr=yes --cache-sim=yes. Few are hot, as in real programs."""
    weight = min(int(generator.paretovariate(0.8)), 10**7)
    lines = [f"fl=({index // 20 + 1})", f"fn=({index + 1})", f"{0x1000 * (index + 1):#x} {index % 20 * 200 + 100} 0"]
    for step in range(LINES_PER_FUNCTION):
        costs = [weight * generator.randrange(1, 999) for _ in range(generator.randrange(1, len(totals) + 1))]
        for event, cost in enumerate(costs):
            totals[event] += cost
        lines.append(f"+{generator.randrange(1, 8)} {generator.choice(['*', '*', '+1', '+2', '-1'])} "
                     + " ".join(map(str, costs)))
        if step % (LINES_PER_FUNCTION // CALLS_PER_FUNCTION) == 0:
            callee = generator.randrange(count)
            lines += [f"cfi=({callee // 20 + 1})", f"cfn=({callee + 1})",
                      f"calls={weight} {0x1000 * (callee + 1):#x} 1", f"* * {weight * 5000}"]
    return "\n".join(lines) + "\n\n"


def write_profile(path: Path, megabytes: float) -> None:
    count = max(1, int(megabytes * 1e6 / BYTES_PER_FUNCTION))
    generator = random.Random(1)
    totals = [0, 0, 0, 0]
    with path.open("w") as file:
        file.write("# callgrind format\nversion: 1\ncreator: bench\ncmd: app\npositions: instr line\n"
                   "events: Ir Dr Dw I1mr\n\nob=(1) /bin/app\n")
        for index in range(count):
            file.write(f"fl=({index // 20 + 1}) src/file_{index // 20}.cpp\n"
                       f"fn=({index + 1}) app::Class{index // 20}::method_{index}(std::string const&, int)\n")
        for index in range(count):
            file.write(function_body(index, count, generator, totals))
        file.write("totals: " + " ".join(map(str, totals)) + "\n")


def measure(command: list[str], total_pattern: str) -> tuple[float, str]:
    """Prints the CPU time and memory of one run, and returns the time and the total that it reported."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout is not None
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    seconds = usage.ru_utime + usage.ru_stime
    total = re.search(total_pattern, output, re.MULTILINE)
    if status != 0 or total is None:
        sys.exit(f"{command[0]} failed")
    print(f"{Path(command[0]).name:20} {seconds:8.2f} s {usage.ru_maxrss / 1024:8.0f} MiB", flush=True)
    return seconds, total[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--product", default=str(Path(__file__).resolve().parents[1] / "build/bin/mylna-report"))
    parser.add_argument("--megabytes", type=float, default=100)
    parser.add_argument("--profile", type=Path, help="time this file instead of a generated one")
    parser.add_argument("--min-speedup", type=float, default=10)
    parser.add_argument("--no-peer", action="store_true", help="do not run callgrind_annotate")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        profile: Path = options.profile or Path(folder) / "callgrind.out"
        if options.profile is None:
            write_profile(profile, options.megabytes)
        print(f"profile of {profile.stat().st_size / 1e6:.1f} MB")
        ours, our_total = measure([options.product, str(profile)], r"^Total: +([\d,]+)")
        if options.no_peer:
            return
        theirs, their_total = measure(["callgrind_annotate", str(profile)], r"^ *([\d,]+) .*PROGRAM TOTALS")
    print(f"speed-up: {theirs / ours:.1f}x")
    if our_total != their_total:
        sys.exit(f"the totals differ: {our_total} and {their_total}")
    if theirs / ours < options.min_speedup:
        sys.exit(f"that is below {options.min_speedup}x")


if __name__ == "__main__":
    main()
