"""Merging `vpp_stanzas` into the stanzas of `startup.conf` that the run generates."""

from __future__ import annotations

import math
import re

from ...module_utils.errors import BenchError
from ...module_utils.values import mapping

_NEEDED = ("unix", "cpu", "plugins", "dpdk", "devices")
_CORES = "set benchmark_cores and testbed_cpus"
_SOCKETS = "the run finds VPP by its own sockets"
# By stanza, the settings that the run or a result's label depends on, and what to do in place of changing them.
_OWN_SETTINGS = {
    "unix": {r"(runtime-dir|cli-listen) \S+|interactive": _SOCKETS},
    "statseg": {r"socket-name \S+": _SOCKETS},
    "cpu": {r"(main-core|skip-cores|workers|corelist-workers|coremask-workers) \S+|relative": _CORES},
    "plugins": {r"plugin default \{ [^}]*\}": "name the plugins that you need in vpp_plugins"},
    "dpdk": {
        r"(num-rx-queues|workers|rss-queues) \S+": "queues follow benchmark_cores",
        r"name \S+|no-pci": "the run names the ports of testbed_ports side0 and side1",
    },
    "devices": {r"num-rx-queues \S+": "queues follow benchmark_cores"},
}
# VPP refuses a second section for one device or one plugin.
_SECTION = re.compile(r"\b((?:dev|plugin) \S+) \{ ([^{}]*)\}")
_MEGABYTES = {"": 2**-20, "k": 2**-10, "m": 1, "g": 2**10}


class Stanzas:
    """Where VPP reads a setting twice, the later one counts. So the user's come last."""

    def __init__(self, of_blocks: dict[str, object], of_user: object) -> None:
        self._of_blocks = {name: str(body) for name, body in of_blocks.items()}
        self._of_user = _read(of_user)

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*self._of_blocks, *self._of_user]))

    def merged(self, name: str, generated: str) -> str:
        """Return a stanza's body. An empty one is left out of the file."""
        body = "\n".join(part.rstrip() for part in (generated, self._of_blocks.get(name, "")) if part.strip())
        if name not in self._of_user:
            return body
        users = self._of_user[name]
        if not users and body and name in _NEEDED:
            raise BenchError(f"vpp_stanzas cannot remove the stanza '{name}', which the run depends on")
        if not users:
            return ""
        _refuse_own_settings(name, users, _in_one_line(body))
        for section in _SECTION.finditer(users):
            head, settings = section.groups()
            if found := re.search(rf"\b{re.escape(head)} \{{[^{{}}]*(?=\}})", body):
                if name == "plugins" and "disable" in settings and head != "plugin default":
                    raise BenchError(f"vpp_stanzas cannot disable the {head}, which the test needs")
                body = body[: found.end()] + settings + body[found.end() :]
                users = users.replace(section[0], "")
        return f"{body}\n  {users.strip()}".strip("\n")


def buffers_asked_for(stanzas: object) -> int | None:
    found = re.findall(r"buffers-per-numa (\d+)", _read(stanzas).get("buffers", ""))
    return int(found[-1]) if found else None


def heap_mb_asked_for(stanzas: object) -> int | None:
    found = re.findall(r"main-heap-size (\d+)([kmg]?)", _read(stanzas).get("memory", "").lower())
    return math.ceil(int(found[-1][0]) * _MEGABYTES[found[-1][1]]) if found else None


def _read(value: object) -> dict[str, str]:
    """Return each of the user's stanzas in one line."""
    stanzas = dict.fromkeys(value, "") if isinstance(value, dict) else {}  # One that is null is empty.
    for name, body in mapping(value, "vpp_stanzas").items():
        if isinstance(body, dict):
            raise BenchError(f"vpp_stanzas: {name} must be text as it stands in startup.conf, not a mapping")
        stanzas[name] = _in_one_line("\n".join(map(str, body)) if isinstance(body, list) else str(body))
        if not _is_balanced(stanzas[name]):
            raise BenchError(f"vpp_stanzas: the braces in {name} do not match")
    return stanzas


def _in_one_line(text: str) -> str:
    without_comments = re.sub(r"#.*", "", text)
    return " ".join(re.sub(r"([{}])", r" \1 ", without_comments).split())


def _is_balanced(text: str) -> bool:
    while (shorter := re.sub(r"\{[^{}]*\}", "", text)) != text:
        text = shorter
    return not {"{", "}"} & set(text)


def _refuse_own_settings(name: str, users: str, generated: str) -> None:
    """A setting that only repeats the generated one is harmless."""
    for pattern, way_out in _OWN_SETTINGS.get(name, {}).items():
        for setting in re.finditer(rf"(?<!\S)(?:{pattern})(?!\S)", users):
            if generated and f" {setting[0]} " not in f" {generated} ":
                raise BenchError(f"vpp_stanzas cannot set '{setting[0]}' in the stanza '{name}'; {way_out}")
