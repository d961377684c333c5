"""What makes two results measurements of the same thing.

An identity has three layers:

- The *names* say which test it is, and where it ran: testbed, DUT, NIC, driver, test, frame, cores and method.
- The *goal* says which quantity was measured, such as the loss ratio of a search.
- The *settings* are all else that was chosen and can move a figure: the traffic, the generator, the trials and
  each DUT's configuration.

It is read from what a result holds, so results of every format have one. It leaves out what varies harmlessly between
runs, such as MAC addresses and directories. A part that a result does not hold is unknown, and is not a difference.
"""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ...module_utils.values import rate_text

Result = dict[str, Any]
Parts = dict[str, str]
"""Some parts of an identity, each as text under its name."""

LAB_KEYS = ("testbed", "dut", "nic", "driver")
TEST_KEYS = (*LAB_KEYS, "test", "frame", "cores", "method")
# Parameters that describe the lab or the effort. They are settings, and the other parameters are the goal.
CIRCUMSTANCES = ("generator", "limit_pps", "trial_count", "precision", "late_wait_s", "rest_s", "warmup_s")
NONE = "none"

_GENERATOR_SETTINGS = ("type", "version", "program", "command_digest", "drivers", "cores", "arguments", "profile")
# Where things are on a host, and what only brings a restart. The build has a part of its own.
_PLACES = ("ports", "main_cpu", "spare_cpu", "prefix", "program", "turn", "only_for")
# The same of network functions. The rest of their settings decides what `each` is given.
_FUNCTIONS_PLACES = ("each", "numa", "reserved_cpus", "path", "kubeconfig", "namespace", "node", "timeout_s")
_HARMLESS = (
    (re.compile(r"\b[0-9a-f]{2}(:[0-9a-f]{2}){5}\b", re.IGNORECASE), "MAC"),
    (re.compile(r"\b[0-9a-f]{4}:[0-9a-f]{2}:[0-9a-f]{2}\.[0-7]\b"), "PCI"),
    (re.compile(r"/run/dataplane-bench/[^/\s]+"), "RUN_DIR"),
    (re.compile(r"^(\s*(?:main-core|corelist-workers|prefix)) \S+$", re.MULTILINE), r"\1"),
)
_LONGEST_VALUE = 200


@dataclass(frozen=True)
class Identity:
    """The part of an identity that a result stores under `identity`."""

    testbed: str
    dut: str = ""
    build: str = ""
    nic: str = ""
    driver: str = ""
    test: str = ""
    frame: str = ""
    cores: str = ""
    method: str = ""
    parameters: dict[str, Any] = field(default_factory=dict)
    repeat: int = 1
    variant: str = ""  # Its name, if the run measured several builds.
    tag: str = ""  # Set if the run has unlike tests with the same names, to tell them apart.


def physical_cores(cores: str) -> str:
    """`2t1c` and `1t1c` are the same test on different CPUs, and a test that never started is only `1c`."""
    return re.sub(r"^\d+t(?=\d+c$)", "", cores)


def key_of(identity: Mapping[str, Any], keys: Iterable[str] = TEST_KEYS) -> tuple[str, ...]:
    """Return the names of a test."""
    return tuple(physical_cores(identity[key]) if key == "cores" else identity.get(key, "") for key in keys)


def key_in_run(identity: Mapping[str, Any]) -> tuple[str, ...]:
    """Return what tells a result from all others of its run. The plan knows it before any host is contacted."""
    planned = {**identity, "frame": identity.get("planned_frame", identity["frame"])}
    return (*key_of(planned, (*TEST_KEYS, "variant", "tag")), str(identity["repeat"]))


def goal_of(result: Result, metric: str = "") -> dict[str, Any]:
    """Return what a figure was measured under. Figures with different goals are different quantities."""
    goal = {key: value for key, value in result["identity"]["parameters"].items() if key not in CIRCUMSTANCES}
    if own := [each for each in goal.get("goals") or () if each.get("name") == metric]:
        del goal["goals"]
        goal |= own[0]
        if not goal.get("latency_limit_us"):
            goal.pop("latency_percentile", None)
    return {key: float(value) if type(value) is int else value for key, value in goal.items() if value is not None}


def settings_of(result: Result) -> Parts:
    """Return the settings that a result holds. DUTs go by their place in the path, since hosts' names may differ."""
    parameters = result["identity"]["parameters"]
    parts = {key: str(parameters[key]) for key in CIRCUMSTANCES if parameters.get(key) is not None}
    parts.pop("generator", None)
    parts.setdefault("limit_pps", NONE)
    parts["rehearsal"] = _text(result["rehearsal"])
    if "max_load_pps" in result:
        parts["maximum load"] = rate_text(result["max_load_pps"])
    parts |= _traffic_settings(result.get("traffic") or {})
    parts |= _generator_settings({"type": parameters.get("generator"), **result.get("generator", {})})
    for number, dut in enumerate(result["duts"].values(), start=1):
        parts |= {f"DUT{number} {name}": value for name, value in _dut_settings(dut).items()}
    return parts


def identity_of(result: Result, without: Collection[str] = ()) -> Parts:
    """Return the whole identity, less the parts that the caller varies, such as `build`. Repeats share it."""
    stored = result["identity"]
    parts = dict(zip(TEST_KEYS, key_of(stored), strict=True))
    parts["variant"] = stored.get("variant", "")
    parts |= {key: stored[key] for key in ("build", "tag") if stored.get(key)}
    if stored["cores"] != physical_cores(stored["cores"]):
        parts["threads"] = stored["cores"].partition("t")[0]
    if result["trials"] or result["metrics"]:  # A test that never began may hold only some of its parameters.
        parts["goal"] = json.dumps(goal_of(result), sort_keys=True)
    parts |= settings_of(result)
    return {name: value for name, value in parts.items() if name not in without}


def differences(old: Mapping[str, str], new: Mapping[str, str]) -> list[tuple[str, str, str]]:
    """List each part that both know and that differs, as its name, the old value and the new."""
    return [(name, value, new[name]) for name, value in old.items() if new.get(name, value) != value]


def digest(value: object) -> str:
    """Return a short mark for data that is too long to show."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:8]


def _traffic_settings(traffic: Mapping[str, Any]) -> Parts:
    if not traffic:
        return {}
    directions = traffic.get("directions") or []
    if isinstance(directions, Mapping):
        directions = [directions]
    forward, back, *_ = [*map(_without_port_macs, directions), None, None]
    other = _without(traffic, ("frame", "directions"))
    return {"traffic forward": _text(forward), "traffic back": _text(back), "traffic options": _text(other)}


def _without_port_macs(direction: Mapping[str, Any]) -> dict[str, Any]:
    """A single MAC address is a port's own. A range of them is part of the test."""
    return {key: value for key, value in direction.items() if not key.endswith("_mac") or "-" in str(value)}


def _generator_settings(generator: Mapping[str, Any]) -> Parts:
    known = {key: generator[key] for key in _GENERATOR_SETTINGS if generator.get(key) is not None}
    if "cpus" in generator:
        known.setdefault("cores", len(generator["cpus"]))
    return {f"generator {key}": _text(value) for key, value in known.items()}


def _dut_settings(dut: Mapping[str, Any]) -> Parts:
    startup = _without(dut["startup"], _PLACES)
    if isinstance(startup.get("workers"), list):
        startup["workers"] = len(startup["workers"])
    functions = _without(startup.pop("functions", {}), _FUNCTIONS_PLACES)
    startup |= {f"functions {key}": value for key, value in functions.items()}
    ports = dut["startup"].get("ports", ())
    parts = {key: _text(value) for key, value in startup.items()}
    if dut.get("core_kind"):
        parts["kind of cores"] = dut["core_kind"]
    parts["configuration sections"] = _text(sorted(dut["config"]))
    for section, text in dut["config"].items():
        lines = _without_port_names(_harmless_removed(str(text)), ports).split("\n")
        kept = [line.strip() for line in lines if line.strip()]
        parts[f"configuration {section}"] = f"{len(kept)} lines, digest {digest(kept)}"
    return parts


def _without(values: Mapping[str, Any], keys: Collection[str]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if key not in keys}


def _harmless_removed(text: str) -> str:
    for pattern, replacement in _HARMLESS:
        text = pattern.sub(replacement, text)
    return text


def _without_port_names(text: str, ports: Iterable[Mapping[str, Any]]) -> str:
    for index, port in enumerate(ports):
        if port.get("interface"):
            text = re.sub(rf"(?<![\w-]){re.escape(str(port['interface']))}(?!\w)", f"side{index}", text)
        for key in ("mac", "peer_mac"):
            if port.get(key):  # A classifier matches it as plain hexadecimal.
                text = text.replace(str(port[key]).replace(":", ""), "MAC")
    return text


def _text(value: object) -> str:
    """Write a value for a reader, in one way whatever its type or the order of its keys."""
    if value is None or value in ([], {}):
        return NONE
    if isinstance(value, Mapping):
        text = "; ".join(f"{key} {_text(value[key])}" for key in sorted(value))
    elif isinstance(value, list):
        text = ", ".join(map(_text, value))
    elif isinstance(value, float) and value.is_integer():
        text = str(int(value))
    else:
        text = str(value)
    if len(text) > _LONGEST_VALUE:
        return f"{text[:_LONGEST_VALUE]}... (digest {digest(text)})"
    return text
