"""The `benchmark_` variables and a job's parts, checked and combined."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...module_utils import values
from ...module_utils.duts.registry import DRIVERS, KINDS
from ...module_utils.errors import BenchError, unknown
from ...module_utils.generators.registry import GENERATORS
from ...module_utils.host.cards import nic_name
from ...module_utils.measure.options import MODULES, TUNABLE
from .catalogue import Catalogue, Test, load_catalogue
from .files import merged
from .jobs import job_parts
from .selection import by_name, by_tags
from .turns import Turns, parse_turns

# A job's part has these keys, and the variables of the same names override them.
PART_KEYS = ("tests", "select", "methods", "frames", "cores", "dut", "driver", "nic", "preset", "options")
VARIABLES = (
    *PART_KEYS,
    "job",
    "generator",
    "results_dir",
    "rehearse",
    "resume",
    "catalogue",
    "hints",
    "repeat",
    "builds",
    "bisect",
)


@dataclass(frozen=True)
class Part:
    tests: list[Test]
    methods: list[str]  # Empty for each test's own.
    frames: list[str]
    cores: list[int]
    duts: list[str]
    drivers: list[str]
    nics: list[str]
    options: dict[str, dict[str, Any]]  # Module options, by method.
    verdict: bool
    from_job: bool


@dataclass(frozen=True)
class Settings:
    parts: list[Part]
    generator: str | None
    rehearse: bool
    hints: bool
    turns: Turns
    job: str = ""


def given(variables: dict[str, Any]) -> dict[str, Any]:
    """Return the variables that are set, without their prefix. A survey leaves the others empty."""
    for name in variables:
        if name.removeprefix("benchmark_") not in VARIABLES:
            raise unknown("variable", name, [f"benchmark_{each}" for each in VARIABLES])
    return {
        name.removeprefix("benchmark_"): value for name, value in variables.items() if value not in (None, "", [], {})
    }


def parse_settings(variables: dict[str, Any]) -> Settings:
    spec = given(variables)
    folders = spec.get("catalogue", [])
    folders = folders.split(",") if isinstance(folders, str) else folders
    catalogue = load_catalogue([Path(str(folder).strip()).expanduser().absolute() for folder in folders])
    job = spec.get("job", None if spec.keys() & {"tests", "select"} else "smoke")
    entries = job_parts(catalogue.jobs, job, (*PART_KEYS, "verdict"))
    parts = [_job_part(catalogue, *entry, spec) for entry in entries] if job else [_part(catalogue, {}, spec)]
    if not any(part.tests for part in parts):
        chosen = ", ".join(f"benchmark_{key}={spec[key]}" for key in ("job", "tests", "select") if key in spec)
        raise BenchError(f"no test matches {chosen}")
    return Settings(
        parts,
        values.choice(spec["generator"], "generator", GENERATORS) if "generator" in spec else None,
        values.flag(spec.get("rehearse", False), "benchmark_rehearse"),
        values.flag(spec.get("hints", True), "benchmark_hints"),
        parse_turns(spec),
        job=values.choice(job, "job", catalogue.jobs) if job else "",
    )


def _job_part(catalogue: Catalogue, file: Path, entry: dict[str, Any], spec: dict[str, Any]) -> Part:
    try:
        _part(catalogue, entry, {})
    except BenchError as error:
        raise BenchError(f"{file}: {str(error).replace('benchmark_', '')}") from None
    return _part(catalogue, entry, spec)


def _part(catalogue: Catalogue, entry: dict[str, Any], spec: dict[str, Any]) -> Part:
    tests = list(catalogue.tests.values())
    tags = {tag for test in tests for tag in test.tags}
    for source in (entry, spec):  # The variables narrow a job.
        if "tests" in source:
            allowed = {test.name for test in tests}
            tests = [test for test in by_name(catalogue.tests, values.listed(source["tests"])) if test.name in allowed]
        if "select" in source:
            tests = by_tags(tests, str(source["select"]), tags)

    def each(key: str) -> list[Any]:
        return values.listed(spec.get(key, entry.get(key)))

    options = merged(_options(entry), _options(spec))
    own = _options(spec)["ndrpdr"]
    if own.keys() & {"goals", "preset"}:  # The job's own goals, and its time for them, no longer apply.
        for key in {"goals", "preset", "timeout"} - own.keys():
            options["ndrpdr"].pop(key, None)
    return Part(
        tests,
        [values.choice(item, "method", MODULES) for item in each("methods")],
        [_frame(item) for item in each("frames")] or ["smallest"],
        [
            values.integer(str(item).lower().removesuffix("c"), "benchmark_cores", low=1, high=256)
            for item in each("cores")
        ]
        or [1],
        [values.choice(item, "DUT", KINDS) for item in each("dut")],
        [
            values.choice(str(item).lower().replace("vfio_pci", "vfio-pci"), "driver", DRIVERS)
            for item in each("driver")
        ],
        [nic_name(item) for item in each("nic")],
        options,
        values.flag(entry.get("verdict", False), "verdict"),
        bool(entry) and "tests" not in spec,
    )


def _frame(value: object) -> str:
    """The smallest frame is 64 bytes for IPv4 and 78 for IPv6."""
    return "smallest" if str(value).lower() == "smallest" else values.frame_size(value, "benchmark_frames")


def _options(source: dict[str, Any]) -> dict[str, dict[str, Any]]:
    by_method = values.mapping(source.get("options"), "benchmark_options", MODULES)
    options = {
        method: values.mapping(by_method.get(method), f"the options of {method}", TUNABLE[method]) for method in MODULES
    }
    if "preset" in source:
        options["ndrpdr"]["preset"] = source["preset"]
    return options
