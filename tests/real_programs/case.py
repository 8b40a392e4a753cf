"""What a case is, and the ways to read its results."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Callable
from xml.etree import ElementTree

Results = dict[str, str]


def whole_output(output: str, folder: Path) -> Results:
    return {"output": output}


@dataclass(frozen=True)
class Case:
    name: str
    command: str  # split as a shell would; {sources} and {built} are folders
    needs: tuple[str, ...]  # commands or files
    build: str = ""  # a shell command, run in {built}
    driver: str = ""  # a command that runs natively, and gets the other as its arguments
    flags: tuple[str, ...] = ()
    quick: bool = False
    isolated: bool = False  # a third party's tests, which signal, fork and bind at will
    results: Callable[[str, Path], Results] = whole_output
    known_errors: str = ""  # matches the text of each error that Memcheck may report
    planted: tuple[str, ...] = ()  # the bugs of sources/native/planted.c that it commits, which must be reported
    threaded: bool = False  # it runs under the race detector too
    known_races: str = ""  # matches the text of each error that the race detector may report
    known_differences: str = ""  # matches the names of the results that may differ


def no_results(output: str, folder: Path) -> Results:
    """For a program whose output changes with the schedule."""
    return {}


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
    return {test.get("classname", "") + test.attrib["name"]:
            " ".join(part.tag for part in test if not part.tag.startswith("system")) or "passed" for test in tests}


def tap_outcomes(output: str, folder: Path) -> Results:
    return {name: verdict for verdict, name in re.findall(r"^(ok|not ok) \d+ (\S+)", output, re.MULTILINE)}


def encoded_file(output: str, folder: Path) -> Results:
    encoded = folder / "encoded"
    return {"digest": hashlib.sha256(encoded.read_bytes()).hexdigest()} if encoded.exists() else {}
