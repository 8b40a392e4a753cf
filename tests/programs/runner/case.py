"""Reads a test program's directives."""
import itertools
import re
import shlex
import signal
from dataclasses import dataclass, field
from pathlib import Path

from .report import HEADLINES

DEFAULT_BUILD = "{gcc,clang} {-O2,-O0}"
DIRECTIVE = re.compile(r"// ([A-Z][A-Z-]+):(.*)")
LABEL = re.compile(r"// (@\w+)")
ATTRIBUTES = {"size", "param", "function", "signal", "bytes", "blocks", "says", "in", "via", "block", "freed",
              "origin"}


class CaseError(Exception):
    """A directive is malformed."""


@dataclass
class Expectation:
    kinds: list[str]
    attributes: list[tuple[str, str]]
    line: int  # 0 if the error may be anywhere
    required: bool
    text: str


@dataclass
class Case:
    source: Path
    builds: list[list[str]] = field(default_factory=list)
    has_plugin: bool = False
    arguments: list[str] = field(default_factory=list)
    cpu_features: list[str] = field(default_factory=list)
    status: int = 0  # negative for death by a signal
    log_patterns: list[str] = field(default_factory=list)
    expectations: list[Expectation] = field(default_factory=list)
    labels: dict[str, int] = field(default_factory=dict)
    needs_memcheck: bool = False
    valgrind_differs: str = ""

    @property
    def name(self) -> str:
        return f"{self.source.parent.name}/{self.source.name}"

    @property
    def is_transparent(self) -> bool:
        """Whether it must behave as it does natively."""
        return not self.needs_memcheck and all(each.kinds == ["FatalSignal"] for each in self.expectations)


def expand_braces(command: str) -> list[list[str]]:
    choices = [word[1:-1].split(",") if word.startswith("{") else [word] for word in command.split()]
    return [[word for word in words if word] for words in itertools.product(*choices)]


def parse_expectation(text: str, line: int, required: bool) -> Expectation:
    kinds, *words = shlex.split(text)
    attributes = [(word.partition("=")[0], word.partition("=")[2]) for word in words]
    unknown = (set(kinds.split("|")) - HEADLINES.keys()) | ({key for key, _ in attributes} - ATTRIBUTES)
    if unknown:
        raise ValueError(f"unknown word {min(unknown)}")
    return Expectation(kinds.split("|"), attributes, line, required, text)


def apply_directive(case: Case, name: str, value: str, line: int) -> None:
    if name in ("EXPECT", "ALLOW"):
        case.expectations.append(parse_expectation(value, line, required=name == "EXPECT"))
    elif name == "EXPECT-ANYWHERE":
        case.expectations.append(parse_expectation(value, 0, required=True))
    elif name == "BUILD":
        case.builds += expand_braces(value)
    elif name == "PLUGIN":
        case.has_plugin = True
    elif name == "ARGS":
        case.arguments += [word.replace("$FOLDER", str(case.source.resolve().parent)) for word in shlex.split(value)]
    elif name == "NEEDS":
        case.cpu_features += value.split()
    elif name == "EXIT":
        case.status = -signal.Signals[value] if value.startswith("SIG") else int(value)
    elif name == "LOG":
        case.log_patterns.append(value)
    elif name == "MEMCHECK-ONLY":
        case.needs_memcheck = True
    elif name == "VALGRIND-DIFFERS":
        case.valgrind_differs = value
    else:
        raise ValueError(f"unknown directive {name}")


def read_case(source: Path) -> Case:
    case = Case(source)
    lines = source.read_text().splitlines()
    for index, line in enumerate(lines):
        # A comment on a line of its own speaks of the next line of code.
        code_line = next((at + 1 for at in range(index, len(lines)) if not lines[at].lstrip().startswith("//")), 0)
        if label := LABEL.search(line):
            case.labels[label[1]] = code_line
        if directive := DIRECTIVE.search(line):
            try:
                apply_directive(case, directive[1], directive[2].strip(), code_line)
            except (ValueError, KeyError) as error:
                raise CaseError(f"{source}:{index + 1}: {error}") from error
    for expectation in case.expectations:
        for used in re.findall(r"@\w+", expectation.text):
            if used not in case.labels:
                raise CaseError(f"{source}:{expectation.line}: no line is labelled {used}")
    case.builds = case.builds or expand_braces(DEFAULT_BUILD)
    return case
