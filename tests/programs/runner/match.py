"""Compares a log with a case's expectations."""
import re

from .case import Case, Expectation
from .report import STACK_HEADINGS, Error, read_errors


def own_lines(case: Case, error: Error, stack: str) -> list[int]:
    """The lines of the case's source in one of the error's stacks, innermost first."""
    return [frame.line for frame in error.stacks.get(stack, []) if frame.file == case.source.name]


def has_attribute(case: Case, error: Error, key: str, value: str) -> bool:
    if key == "says":
        return value in error.text
    if key == "in":
        return any(value in frame.function for frame in error.stacks.get("at", []))
    if key == "via" or key in STACK_HEADINGS:
        wanted = [case.labels[label] for label in value.split(",")]
        lines = own_lines(case, error, "at")[1:] if key == "via" else own_lines(case, error, key)
        return lines[:len(wanted)] == wanted
    return error.values.get(key) == value


def matches(case: Case, expectation: Expectation, error: Error) -> bool:
    return (error.kind in expectation.kinds
            and (expectation.line == 0 or own_lines(case, error, "at")[:1] == [expectation.line])
            and all(has_attribute(case, error, key, value) for key, value in expectation.attributes))


def describe(case: Case, error: Error) -> str:
    lines = own_lines(case, error, "at")
    frames = error.stacks.get("at", [])
    return error.headline + (f", in {frames[0].function}" if frames else "") + (f", line {lines[0]}" if lines else "")


def find_faults(case: Case, log: str) -> list[str]:
    """Every expectation must match an error, and every error an expectation."""
    errors = read_errors(log)
    faults = [f"missing: {expectation.text}, line {expectation.line}" for expectation in case.expectations
              if expectation.required and not any(matches(case, expectation, error) for error in errors)]
    faults += [f"unexpected: {describe(case, error)}" for error in errors
               if not any(matches(case, expectation, error) for expectation in case.expectations)]
    faults += [f"the log lacks: {pattern}" for pattern in ["ERROR SUMMARY: ", *case.log_patterns]
               if not re.search(pattern, log)]
    return list(dict.fromkeys(faults))
