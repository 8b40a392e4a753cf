"""Debian's own programs, which call and allocate much: longer jobs, and runs as short as a test's."""
import json
import random
import subprocess
from collections.abc import Callable
from pathlib import Path

from .workloads import PROGRAMS, Workload, prose, sql, write

Suite = dict[str, Callable[[], Workload]]

PAIRS = "{ for (i = 1; i < NF; i++) pairs[$i FS $(i + 1)]++ } END { print length(pairs) }"
GROUP_SUMS = "group_by(.group) | map({group: .[0].group, sum: map(.marks | add) | add})"
SERIES = "scale = 60; for (i = 1; i < {}; i++) t += s(i) * l(i); t\n"
FIBONACCI = "define(`fib', `ifelse(eval($1 < 2), 1, $1, `eval(fib(decr($1)) + fib(eval($1 - 2)))')')"


def lines(work: Path, count: int) -> Path:
    words = prose(work, 8 * count).read_text().split()
    return write(work / f"lines{count}.txt",
                 "".join(" ".join(words[at:at + 8]) + "\n" for at in range(0, len(words), 8)))


def records(work: Path, count: int) -> Path:
    rng = random.Random(3)
    return write(work / "records.json", json.dumps(
        [{"id": index, "group": f"g{rng.randrange(300)}", "marks": [rng.randrange(99) for _ in range(5)]}
         for index in range(count)]))


def preprocessed(work: Path, name: str, source: str) -> str:
    unit = work / f"{name}.ii"
    subprocess.run(["g++", "-E", write(work / f"{name}.cpp", source), "-o", unit], check=True)
    return str(unit)


def wider_workloads(work: Path, scale: float) -> Suite:
    def n(count: int) -> int:
        return max(1, round(count * scale))

    def script(name: str, rounds: int) -> list[str]:
        return [str(PROGRAMS / name), str(n(rounds))]

    return {
        "ruby": lambda: Workload(["ruby", *script("trees.rb", 600)]),
        "tcl": lambda: Workload(["tclsh", *script("queens.tcl", 25)]),
        "lua": lambda: Workload(["lua5.4", *script("closures.lua", 120)]),
        "gawk": lambda: Workload(["gawk", PAIRS], lines(work, n(150000))),
        "jq": lambda: Workload(["jq", "-c", GROUP_SUMS], records(work, n(50000))),
        "bc": lambda: Workload(["bc", "-lq"], write(work / "series.bc", SERIES.format(n(1500)))),
        "m4": lambda: Workload(["m4"], write(work / "fib.m4", FIBONACCI + "fib(20)\n" * n(12))),
        "sed": lambda: Workload(["sed", "-E", r"s/([a-m]+) ([n-z]+)/\2-\1/g"], lines(work, n(80000))),
        "sort": lambda: Workload(["sort", "--parallel=1", "-k2,2", "-k1,1r"], lines(work, n(400000))),
        "zstd": lambda: Workload(["zstd", "-12", "--single-thread", "-c"], prose(work, n(1800000))),
        "objdump": lambda: Workload(["objdump", "-d", *["/usr/lib/x86_64-linux-gnu/libc.so.6"] * n(1)]),
        "clang-format": lambda: Workload(["clang-format", "--style=Google", "--assume-filename=all.cpp"],
                                         write(work / "all.cpp", (PROGRAMS / "containers.cpp").read_text() * n(100))),
    }


def short_workloads(work: Path, _scale: float) -> Suite:
    def syntax_check() -> Workload:
        cc1plus = subprocess.check_output(["g++", "-print-prog-name=cc1plus"], text=True).strip()
        unit = preprocessed(work, "small", "#include <vector>\nstd::vector<int> v(3);")
        return Workload([cc1plus, "-quiet", "-fpreprocessed", "-fsyntax-only", unit], clean=False)

    return {
        "python_import": lambda: Workload(["/usr/bin/python3", "-c", "import json, re, decimal"]),
        "perl_modules": lambda: Workload(["/usr/bin/perl", "-MPOSIX", "-MData::Dumper", "-e", "print Dumper 1"]),
        "sqlite_query": lambda: Workload(["/usr/bin/sqlite3", ":memory:"], sql(work, 2000)),
        "cmake_script": lambda: Workload(["cmake", "-P", str(write(work / "hello.cmake", "message(STATUS hello)"))]),
        "gdb_batch": lambda: Workload(["gdb", "-nx", "-batch", "-ex", "print 1"], clean=False),
        "cc1plus_syntax": syntax_check,
    }
