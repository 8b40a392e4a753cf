"""The programs, and what is known of them. docs/compatibility.md has the causes."""

from dataclasses import replace

from case import Case, encoded_file, junit_outcomes, measured_algorithms, no_results, stressor_verdicts, tap_outcomes

PYTHON = "/usr/bin/python3"
SAMPLES = PYTHON + " {sources}/samples.py"


def stressor(name: str, operations: int, more: str = "", *, quick: bool = False, known_errors: str = "") -> Case:
    return Case(f"stress-ng/{name}", f"stress-ng --{name} 1 --{name}-ops {operations} {more} --verify --timeout 60",
                ("stress-ng",), quick=quick, isolated=True, results=stressor_verdicts, known_errors=known_errors)


def cpython(name: str, modules: str = "", *, quick: bool = False, known_errors: str = "",
            known_differences: str = "") -> Case:
    tests = " ".join(f"test_{module}" for module in (modules or name).split())
    return Case(f"cpython/{name}", f"{PYTHON} -m test -W --junit-xml junit.xml {tests}",
                (PYTHON, "/usr/lib/python3.11/test/test_os.py"), quick=quick, isolated=True, results=junit_outcomes,
                known_errors=known_errors, known_differences=known_differences)


def native(source: str, flags: str) -> str:
    return f"gcc -g -O -fPIC {{sources}}/native/{source}.c {flags} {WITH_PLANTED}"


def runtime(name: str, command: str, needs: str, build: str = "true", *, quick: bool = False) -> Case:
    library = "gcc -g -fPIC -shared -o libplanted.so {sources}/native/planted.c"
    return Case(name, command, (needs, "gcc"), f"{library} && {build}", quick=quick,
                planted=("overrun", "use_after_free", "unset_block", "unset_local", "dead_frame"))


def crashing(case: Case) -> Case:
    """The runtime's handler catches a wild store in the library. Of its crash report, only the status is stable."""
    driver = """sh -c 'ulimit -c 0; (PLANTED_CRASH=1 "$@"; exit) >crash-report 2>&1; echo $?' sh"""
    return replace(case, name=f"crash/{case.name}", driver=driver, quick=case.name == "cgo",
                   planted=(*case.planted, "wild_store"))


def threaded(case: Case, known_races: str = "") -> Case:
    return replace(case, threaded=True, known_races=known_races)


def codec(name: str, arguments: str, *, variant: str = "", known_errors: str = "") -> Case:
    return Case(f"codecs/{name}{variant}", f"{name} {arguments}", (name,), SAMPLES,
                results=encoded_file, known_errors=known_errors)


def server(name: str, command: str, known_errors: str = "") -> Case:
    return Case(f"servers/{name}", command, (command.split()[0],), driver=f"{PYTHON} {{sources}}/clients.py {name}",
                isolated=True, known_errors=known_errors)


def glib(name: str) -> Case:
    program = f"/usr/libexec/installed-tests/glib/{name}"
    return Case(f"glib/{name}", f"{program} --tap --seed=R02S{1:032}", (program,), isolated=True, results=tap_outcomes)


def numpy(name: str, modules: str) -> Case:
    tests = " ".join(f"numpy.{module}" for module in modules.split())
    return Case(f"numpy/{name}", f"{PYTHON} -m pytest -q -p no:cacheprovider --junit-xml junit.xml --pyargs {tests}",
                ("/usr/lib/python3/dist-packages/numpy",), isolated=True, results=junit_outcomes)


CHILDREN = ("--trace-children=yes",)
SMALL_CACHE = ("--code-cache-size=524288",)
GO = "GOPROXY=off GOTOOLCHAIN=local go build"
GO_BUILD = f"CGO_ENABLED=0 {GO} -o workers-go {{sources}}/workers.go"
WITH_PLANTED = "-L{built} -lplanted -Wl,-rpath,{built}"
CGO_BUILD = (f"CGO_ENABLED=1 CGO_LDFLAGS='{WITH_PLANTED}' {GO} -ldflags=-s -o workers-cgo "
             "{sources}/workers.go {sources}/cgo.go")
RUBY_HEADERS = "$(ruby -e 'puts RbConfig::CONFIG.values_at(*%w[rubyhdrdir rubyarchhdrdir]).map(&\"-I\".method(:+))')"
PHP_JIT = "php -d opcache.enable_cli=1 -d opcache.jit=tracing -d opcache.jit_buffer_size=8M"
RUST_BUILD = "rustc -O -g -o workers-rust {sources}/workers.rs"
GIT_BUILD = ("git init -q repository && cd repository && cp -r {sources}/* . && git add . && "
             "git -c user.name=test -c user.email=test@localhost commit -qm sources")
ENDING_PYTHON_THREAD = r"(race during|conflicts with a previous) read[^=]*(PyMem_RawFree|_PyThreadState_DeleteCurrent)"
SPARSE_SETS = r"uninitialised value.*(ira_create_allocno_live_ranges|lra_create_live_ranges)"

CASES = [
    Case("ls", "ls -lR --color=always /usr/share/common-licenses", ("ls",), quick=True),
    Case("git", "git -C {built}/repository -c safe.directory=* log --stat --patch", ("git",), GIT_BUILD,
         quick=True),
    Case("bash", "bash {sources}/shell.sh", ("bash",), quick=True),
    Case("gcc-driver", "gcc -O2 -S -o - {sources}/project/sum.c", ("gcc",), quick=True),
    Case("python3", PYTHON + " {sources}/threads.py", (PYTHON,), quick=True),
    Case("perl", "perl {sources}/processes.pl", ("perl",), quick=True),
    Case("busybox", "busybox sh {sources}/shell.sh", ("busybox",), flags=CHILDREN, quick=True),
    Case("make", "make -j2 -f {sources}/project/Makefile", ("make", "gcc"), flags=CHILDREN,
         known_errors=SPARSE_SETS),
    Case("rust", "{built}/workers-rust", ("rustc",), RUST_BUILD, quick=True, threaded=True),
    Case("go", "{built}/workers-go", ("go",), GO_BUILD),
    runtime("cgo", "{built}/workers-cgo", "go", CGO_BUILD, quick=True),
    runtime("node", "node {sources}/hot_loop.js {built}/addon.node", "node", native("addon", "-shared -o addon.node"),
            quick=True),
    runtime("java", "java -Xmx64m -cp {built} HotLoop {built}/jni.so", "javac",
            "javac -d . {sources}/HotLoop.java && " + native("jni", "-shared -o jni.so"), quick=True),
    runtime("ruby", "ruby {sources}/garbage.rb {built}/extension.so", "ruby",
            native("extension", f"-shared -o extension.so {RUBY_HEADERS}"), quick=True),
    runtime("pcre2", "{built}/patterns", "/usr/include/pcre2.h", native("patterns", "-o patterns -lpcre2-8"),
            quick=True),
    runtime("boehm", "{built}/collected", "/usr/include/gc.h", native("collected", "-o collected -pthread -lgc"),
            quick=True),
    runtime("luajit", "luajit {sources}/traces.lua {built}/libplanted.so", "luajit", quick=True),
    runtime("php", PHP_JIT + " {sources}/tracing.php {built}/libplanted.so", "php"),
    runtime("mono", "mono {built}/Managed.exe", "mcs", "mcs -out:Managed.exe {sources}/Managed.cs"),
    Case("guile", "guile --no-auto-compile {sources}/lists.scm", ("guile",)),
    Case("multiprocessing", PYTHON + " {sources}/pools.py", (PYTHON,), quick=True),
    Case("threads/git", "git -C {built}/repository -c safe.directory=* grep --threads=3 -c e", ("git",), GIT_BUILD,
         threaded=True),
    Case("threads/git-pack", "git -C {built}/repository -c safe.directory=* pack-objects --all --threads=3 -q "
                             "--no-reuse-delta {built}/pack", ("git",), GIT_BUILD, results=no_results, threaded=True),
    Case("threads/sort", "sort --parallel=3 {built}/numbers.txt -o encoded", ("sort",), "seq 600000 > numbers.txt",
         results=encoded_file, threaded=True),
    Case("threads/xz", "xz -T3 -1 --block-size=100KiB -c {built}/sample.txt", ("xz",), SAMPLES,
         driver="""sh -c '"$@" > encoded' sh""", results=encoded_file, threaded=True),
    Case("threads/tbb", "{built}/tasks", ("/usr/include/tbb/tbb.h",),
         "g++ -O2 -g -std=c++17 -o tasks {sources}/native/tasks.cpp -ltbb", threaded=True),
    threaded(codec("zstd", "-q -T2 -12 -B524288 {built}/sample.txt -o encoded")),
    codec("brotli", "-q 9 {built}/sample.txt -o encoded"),
    codec("flac", "-8 --verify --silent {built}/sample.wav -o encoded"),
    codec("cjpeg", "-optimize -progressive -outfile encoded {built}/sample.ppm"),
    codec("cwebp", "-quiet -mt -m 6 {built}/sample.ppm -o encoded"),
    codec("x264", "--quiet --preset slow --threads 2 {built}/sample.y4m -o encoded",
          known_errors=r"uninitialised value[^\n]*\n[^\n]*libx264"),
    # The library has no symbols to tell the known errors by, so the rest of it must be clean in a run of its own.
    codec("x264", "--quiet --preset slow --threads 2 --no-mbtree {built}/sample.y4m -o encoded", variant="-no-mbtree"),
    Case("sqlite", "sqlite3 -bail tables.db '.read {sources}/tables.sql'", ("sqlite3",), quick=True),
    server("redis", "redis-server --bind 127.0.0.1 --enable-debug-command local",
           r"uninitialised value[^\n]*\n[^\n]*lzf_compress"),
    server("nginx", "/usr/sbin/nginx -e stderr -p . -c {sources}/nginx.conf"),
    server("postgres", "/usr/lib/postgresql/15/bin/postgres -D data -h 127.0.0.1 -k '' -F",
           r"write(64)?\(buf\) points to uninitialised"),
    threaded(server("memcached", "memcached -l 127.0.0.1 -t 3"),
             r"race during read of size 8 \S+ \S+ by thread #1\n[^\n]*memcached\)\n[^\n]*libevent"),
    *(glib(name) for name in """array-test base64 checksum convert gdatetime gvariant hash keyfile markup-parse regex
        signals strfuncs unicode uri utf8-validate converter-stream gdbus-serialization""".split()),
    *(threaded(glib(name)) for name in """1bit-mutex asyncqueue atomic bitlock cond mainloop mutex once onceinit private
        rec-mutex rwlock spawn-multithreaded task thread thread-pool threadtests""".split()),
    numpy("core", "core.tests.test_half core.tests.test_umath_accuracy core.tests.test_longdouble"),
    numpy("algorithms", "fft.tests.test_pocketfft linalg.tests.test_regression random.tests.test_direct"),
    Case("openssl", "openssl speed -mr -seconds 1 -bytes 1024 -evp aes-256-gcm sha256 ecdhx25519 rsa2048",
         ("openssl",), results=measured_algorithms),
    Case("small-cache/python3", PYTHON + " {sources}/threads.py", (PYTHON,), flags=SMALL_CACHE),
    Case("small-cache/go", "{built}/workers-go", ("go",), GO_BUILD, flags=SMALL_CACHE),
    stressor("cpu", 90, "--cpu-method all"),
    stressor("vecmath", 50, quick=True),
    stressor("str", 200),
    stressor("longjmp", 50, quick=True),
    stressor("signal", 2000, quick=True),
    stressor("mmap", 8, "--mmap-bytes 1M", known_errors=r"prctl\(arg5\) points to unaddressable"),
    stressor("clone", 100, "--clone-max 16"),
    stressor("pthread", 200, "--pthread-max 32", known_errors=r"get_thread_area\(u_info\) points to uninit"),
    *(stressor(name, operations) for name, operations in dict(
        brk=2000, madvise=2, mprotect=50, mremap=2, stack=3, stackmmap=2, icache=5, context=50, sigfpe=50,
        signest=20, sigrt=50, sigsuspend=50, sigtrap=50, vfork=10).items()),
    threaded(cpython("threading"), ENDING_PYTHON_THREAD),
    threaded(cpython("threads", "thread threading_local queue threadedtempfile"), ENDING_PYTHON_THREAD),
    cpython("signal"),
    cpython("os"),
    cpython("mmap", quick=True),
    cpython("ctypes", known_errors=r"uninitialised value.*PyLong_FromLong [^\n]*\n[^\n]*_ctypes"),
    cpython("math"),
    cpython("subprocess"),
    cpython("kernel", "posix fcntl resource pwd grp errno stat epoll select threadsignals "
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
CASES += [crashing(case) for case in CASES if case.name in ("cgo", "java", "node", "ruby", "mono")]
