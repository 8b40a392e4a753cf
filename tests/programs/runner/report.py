"""Reads the errors out of a log in Valgrind's classic text format."""
import re
from dataclasses import dataclass, field

HEADLINES = {
    "InvalidRead": r"Invalid read of size (?P<size>\d+)",
    "InvalidWrite": r"Invalid write of size (?P<size>\d+)",
    "InvalidJump": r"Jump to the invalid address stated on the next line",
    "UninitCondition": r"Conditional jump or move depends on uninitialised value\(s\)",
    "UninitValue": r"Use of uninitialised value of size (?P<size>\d+)",
    "UninitArgument": r"Syscall param (?P<param>.*) contains uninitialised byte\(s\)",
    "UninitBuffer": r"Syscall param (?P<param>.*) points to uninitialised byte\(s\)",
    "InvalidBuffer": r"Syscall param (?P<param>.*) points to unaddressable byte\(s\)",
    "InvalidFree": r"Invalid free\(\) / delete / delete\[\] / realloc\(\)",
    "MismatchedFree": r"Mismatched free\(\) / delete / delete \[\]",
    "MismatchedSize": r"Mismatched .* size value: (?P<size>\d+)",
    "MismatchedAlignment": r"Mismatched .* alignment",
    "BadAlignment": r"Invalid (alignment|size) value",
    "ReallocSizeZero": r"realloc\(\) with size 0",
    "Overlap": r"Source and destination overlap in (?P<function>\w+)",
    "FishyValue": r"Argument '\w+' of function (?P<function>.*) has a fishy \(possibly negative\) value",
    "UninitCheck": r"Uninitialised byte\(s\) found during client check request",
    "InvalidCheck": r"Unaddressable byte\(s\) found during client check request",
    "InvalidPool": r"Illegal memory pool address",
    "BadClose": r"File descriptor \d+.* is already closed",
    "OpenDescriptor": r"Open file descriptor \d+",
    "FatalSignal": r"Process terminating with default action of signal \d+ \((?P<signal>\w+)\)",
    **{kind: rf"(?P<bytes>[\d,]+) (\(.*\) )?bytes in (?P<blocks>[\d,]+) (\(.*\) )?blocks are {words} in loss record"
       for kind, words in [("DefinitelyLost", "definitely lost"), ("IndirectlyLost", "indirectly lost"),
                           ("PossiblyLost", "possibly lost"), ("StillReachable", "still reachable")]},
}

# What the line above a further stack says about it.
STACK_HEADINGS = {
    "freed": r"free'd$|Previously closed",
    "block": r"alloc'd$|client-defined$|Block was alloc'd at|Originally opened",
    "origin": r"Uninitialised value was created",
}

PREFIX = re.compile(r"^==\d+== ?")
FRAME = re.compile(r"\s+(?:at|by) 0x[0-9A-Fa-f]+: (.*?)(?: \((?:in [^()]*|(?:[^()]*/)?([^()/]*):(\d+))\))?$")


@dataclass
class Frame:
    function: str
    file: str
    line: int


@dataclass
class Error:
    kind: str
    headline: str
    values: dict[str, str]
    text: str = ""
    stacks: dict[str, list[Frame]] = field(default_factory=dict)  # the error's own is "at"


def start_error(line: str) -> Error | None:
    for kind, pattern in HEADLINES.items():
        if found := re.match(pattern, line):
            values = found.groupdict()
            values.update({key: values[key].replace(",", "") for key in ("bytes", "blocks") if key in values})
            return Error(kind, line, values)
    return None


def read_errors(log: str) -> list[Error]:
    """A stack under a headline that is not listed above makes an error of the kind Unknown."""
    errors: list[Error] = []
    current: Error | None = None
    heading = ""
    for prefixed in log.splitlines():
        line = PREFIX.sub("", prefixed)
        frame = FRAME.match(line)
        if started := start_error(line):
            current = started
            errors.append(started)
        elif frame and current is None:
            current = Error("Unknown", heading, {})
            errors.append(current)
        elif not line.strip():
            current = None
        if current is not None:
            current.text += line + "\n"
            if frame:
                role = next((name for name, words in STACK_HEADINGS.items() if re.search(words, heading)), "at")
                current.stacks.setdefault(role, []).append(Frame(frame[1], frame[2] or "", int(frame[3] or 0)))
        if not frame:
            heading = line
    return errors
