"""The programs, how their results are read, and what is known of them. docs/compatibility.md has the causes."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Callable
from xml.etree import ElementTree

PYTHON = "/usr/bin/python3"
Results = dict[str, str]


def whole_output(output: str, folder: Path) -> Results:
    return {"output": output}


@dataclass(frozen=True)
class Case:
    name: str
    command: str  # split as a shell would; {sources} and {built} are folders
    needs: tuple[str, ...]  # commands or files
    build: str = ""  # a shell command, run in {built}
    flags: tuple[str, ...] = ()
    quick: bool = False
    isolated: bool = False  # a third party's tests, which signal, fork and bind at will
    results: Callable[[str, Path], Results] = whole_output
    known_errors: str = ""  # matches the text of each error that Memcheck may report
    known_differences: str = ""  # matches the names of the results that may differ


def stressor_verdicts(output: str, folder: Path) -> Results:
    return {"failures": "\n".join(re.findall(r"(?:fail|error): +\[\d+\] (.*)", output)),
            "verdict": " ".join(re.findall(r"\b\w*successful run completed", output))}


def measured_algorithms(output: str, folder: Path) -> Results:
    return {"algorithms": " ".join(re.findall(r"^\+F\d*:\d+:([^:]+)", output, re.MULTILINE))}


def junit_outcomes(output: str, folder: Path) -> Results:
    report = folder / "junit.xml"
    if not report.exists():
        return {}
    tests = ElementTree.parse(report).iter("testcase")
    return {test.attrib["name"]: " ".join(part.tag for part in test if not part.tag.startswith("system")) or "passed"
            for test in tests}


def stressor(name: str, operations: int, more: str = "", *, quick: bool = False, known_errors: str = "") -> Case:
    return Case(f"stress-ng/{name}", f"stress-ng --{name} 1 --{name}-ops {operations} {more} --verify --timeout 60",
                ("stress-ng",), quick=quick, isolated=True, results=stressor_verdicts, known_errors=known_errors)


def cpython(name: str, modules: str = "", *, quick: bool = False, known_errors: str = "",
            known_differences: str = "") -> Case:
    tests = " ".join(f"test_{module}" for module in (modules or name).split())
    return Case(f"cpython/{name}", f"{PYTHON} -m test -W --junit-xml junit.xml {tests}",
                (PYTHON, "/usr/lib/python3.11/test/test_os.py"), quick=quick, isolated=True, results=junit_outcomes,
                known_errors=known_errors, known_differences=known_differences)


CHILDREN = ("--trace-children=yes",)
SMALL_CACHE = ("--code-cache-size=524288",)
GO_BUILD = "CGO_ENABLED=0 GOPROXY=off GOTOOLCHAIN=local go build -o workers-go {sources}/workers.go"
RUST_BUILD = "rustc -O -g -o workers-rust {sources}/workers.rs"
SPARSE_SETS = r"uninitialised value.*(ira_create_allocno_live_ranges|lra_create_live_ranges)"
GO_ERRORS = r"uninitialised value.*runtime\.copystack|Invalid read.*main\.main.*Address 0x0 "
JAVA_ERRORS = r"Invalid write.*below stack pointer|Invalid read.*Address 0x[0-9a-f]{1,2} |uninitialised value.*G1"

CASES = [
    Case("ls", "ls -lR --color=always /usr/share/common-licenses", ("ls",), quick=True),
    Case("git", "git -C {built}/repository -c safe.directory=* log --stat --patch", ("git",), quick=True,
         build="git init -q repository && cd repository && cp -r {sources}/* . && git add . && "
               "git -c user.name=test -c user.email=test@localhost commit -qm sources"),
    Case("bash", "bash {sources}/shell.sh", ("bash",), quick=True),
    Case("gcc-driver", "gcc -O2 -S -o - {sources}/project/sum.c", ("gcc",), quick=True),
    Case("python3", PYTHON + " {sources}/threads.py", (PYTHON,), quick=True),
    Case("perl", "perl {sources}/processes.pl", ("perl",), quick=True),
    Case("busybox", "busybox sh {sources}/shell.sh", ("busybox",), flags=CHILDREN, quick=True),
    Case("make", "make -j2 -f {sources}/project/Makefile", ("make", "gcc"), flags=CHILDREN,
         known_errors=SPARSE_SETS),
    Case("rust", "{built}/workers-rust", ("rustc",), RUST_BUILD, quick=True),
    Case("go", "{built}/workers-go", ("go",), GO_BUILD, known_errors=GO_ERRORS),
    Case("node", "node {sources}/hot_loop.js", ("node",)),
    Case("java", "java -Xmx64m -cp {built} HotLoop", ("java", "javac"), "javac -d . {sources}/HotLoop.java",
         flags=("--error-limit=no",), known_errors=JAVA_ERRORS),
    Case("openssl", "openssl speed -mr -seconds 1 -bytes 1024 -evp aes-256-gcm sha256 ecdhx25519 rsa2048",
         ("openssl",), results=measured_algorithms),
    Case("small-cache/python3", PYTHON + " {sources}/threads.py", (PYTHON,), flags=SMALL_CACHE),
    Case("small-cache/go", "{built}/workers-go", ("go",), GO_BUILD, flags=SMALL_CACHE, known_errors=GO_ERRORS),
    stressor("cpu", 90, "--cpu-method all"),
    stressor("vecmath", 50, quick=True),
    stressor("str", 200),
    stressor("longjmp", 50, quick=True),
    stressor("signal", 2000, quick=True),
    stressor("mmap", 8, "--mmap-bytes 1M", known_errors=r"prctl\(arg5\) points to unaddressable"),
    stressor("clone", 100, "--clone-max 16"),
    stressor("pthread", 200, "--pthread-max 32", known_errors=r"get_thread_area\(u_info\) points to uninit"),
    *(stressor(name, operations) for name, operations in dict(
        brk=2000, madvise=2, mprotect=50, mremap=2, stack=2000, stackmmap=2, icache=5, context=50, sigfpe=50,
        signest=20, sigrt=50, sigsuspend=50, sigtrap=50, vfork=10).items()),
    cpython("threading"),
    cpython("signal"),
    cpython("os"),
    cpython("mmap", quick=True),
    cpython("ctypes", known_errors=r"uninitialised value.*PyLong_FromLong [^\n]*\n[^\n]*_ctypes"),
    cpython("math"),
    cpython("subprocess"),
    cpython("kernel", "posix fcntl resource pwd grp errno stat epoll select thread threadsignals threading_local "
                      "fileio file pipes pty openpty ioctl crypt glob getpass sched timeout"),
    cpython("language", "grammar opcodes bool class augassign binop compare contains decorators dictcomps listcomps "
                        "setcomps genexps scope raise with yield_from super property richcmp slice index iter iterlen "
                        "enumerate unary unpack unpack_ex keywordonlyarg positional_only_arg named_expressions "
                        "subclassinit metaclass funcattrs exception_variations baseexception typechecks global"),
    cpython("numbers", "cmath complex int_literal fractions numeric_tower abstract_numbers strtod colorsys audioop "
                       "binascii struct"),
    cpython("library", "abc bisect copy copyreg csv defaultdict dictviews fnmatch getopt graphlib hmac html keyword "
                       "operator pyexpat quopri shlex string textwrap ucn userdict weakset secrets reprlib "
                       "contextlib structseq sort codecencodings_jp stringprep univnewlines memoryio"),
]
