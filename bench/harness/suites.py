"""The sets of workloads."""
from collections.abc import Callable
from pathlib import Path

from .more_workloads import Suite, short_workloads, wider_workloads
from .workloads import workloads

SUITES: dict[str, Callable[[Path, float], Suite]] = {
    "main": workloads,
    "wider": wider_workloads,
    "all": lambda work, scale: workloads(work, scale) | wider_workloads(work, scale),
    "short": short_workloads,
}
