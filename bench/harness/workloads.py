"""The programs that are timed, and their inputs."""
import random
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

PROGRAMS = Path(__file__).resolve().parent.parent / "programs"


@dataclass
class Workload:
    command: list[str]
    stdin: Path | None = None
    clean: bool = True
    sanitized: Callable[[], "Workload"] | None = None


def build(work: Path, source: str, compiler: str) -> str:
    exe = work / Path(source).stem
    subprocess.run([*compiler.split(), PROGRAMS / source, "-o", exe], cwd=work, check=True,
                   stdout=subprocess.DEVNULL)
    return str(exe)


def compiled(work: Path, source: str, compiler: str, *arguments: int) -> Workload:
    """A C or C++ program, which AddressSanitizer can check too."""
    def sanitized() -> Workload:
        (work / "asan").mkdir(exist_ok=True)
        return Workload([build(work / "asan", source, f"{compiler} -fsanitize=address"), *map(str, arguments)])

    return Workload([build(work, source, compiler), *map(str, arguments)], sanitized=sanitized)


def write(path: Path, text: str) -> Path:
    path.write_text(text)
    return path


def prose(work: Path, words: int) -> Path:
    rng = random.Random(1)
    lexicon = ["".join(rng.choices("etaoinshrdlucmfw", k=rng.randint(2, 9))) for _ in range(5000)]
    picks = rng.choices(lexicon, weights=[1 / (rank + 1) for rank in range(5000)], k=words)
    return write(work / f"prose{words}.txt", " ".join(picks))


def dna(work: Path, lines: int) -> Path:
    rng = random.Random(2)
    return write(work / "dna.txt", "".join("".join(rng.choices("acgt", k=60)) + "\n" for _ in range(lines)))


def sql(work: Path, rows: int) -> Path:
    return write(work / "load.sql", f"""
create table t(id integer primary key, bucket integer, name text);
with recursive n(i) as (select 1 union all select i + 1 from n where i < {rows})
  insert into t select i, i * 7919 % 1000, printf('%x', i * 2654435761 % 1000003) from n;
create index by_name on t(name);
select count(*), sum(a.bucket) from t a join t b on a.name = b.name;
select bucket, max(name) from t group by bucket order by 2 limit 3;
""")


def compile_job(work: Path) -> Workload:
    unit = work / "unit.ii"
    subprocess.run(["g++", "-E", PROGRAMS / "containers.cpp", "-o", unit], check=True)
    cc1plus = subprocess.check_output(["g++", "-print-prog-name=cc1plus"], text=True).strip()
    # GCC's sparse sets read uninitialised memory on purpose, so errors are expected.
    return Workload([cc1plus, "-quiet", "-fpreprocessed", "-O2", str(unit), "-o", "-"], clean=False)


def alloc_tree(work: Path, depth: int, rounds: int) -> Workload:
    return compiled(work, "alloc_tree.cpp", "g++ -O2 -g", depth, rounds)


def workloads(work: Path, scale: float) -> dict[str, Callable[[], Workload]]:
    def n(count: int) -> int:
        return max(1, round(count * scale))

    def stencil(threads: int) -> Workload:
        return compiled(work, "stencil.c", "gcc -O3 -g -march=x86-64-v3 -pthread", n(16000), threads)

    return {
        "bzip2": lambda: Workload(["bzip2", "-9", "-c"], prose(work, n(1200000))),
        "xz": lambda: Workload(["xz", "-6", "-T1", "-c"], prose(work, n(250000))),
        "sqlite": lambda: Workload(["/usr/bin/sqlite3", ":memory:"], sql(work, n(400000))),
        "python": lambda: Workload(["/usr/bin/python3", str(PROGRAMS / "words.py"), str(n(30))]),
        "perl": lambda: Workload(["/usr/bin/perl", str(PROGRAMS / "words.pl"), str(n(15))]),
        "cc1plus": lambda: compile_job(work),
        "containers": lambda: compiled(work, "containers.cpp", "g++ -O2 -g -std=c++17", n(10)),
        "alloc_tree": lambda: alloc_tree(work, 16, n(100)),
        "stencil": lambda: stencil(1),
        "stencil_2threads": lambda: stencil(2),
        "kmers": lambda: Workload([build(work, "kmers.adb", "gnatmake -q -O3 -g -gnatn")],
                                  dna(work, min(n(50000), 260000))),
    }
