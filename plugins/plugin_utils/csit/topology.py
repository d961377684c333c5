"""A CSIT topology file as a testbed's hosts and their variables."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml

from ...module_utils import values
from ...module_utils.errors import BenchError
from .names import limits_of, our_nic

MAX_BYTES = 1 << 20
_LOGIN = {"username": "ansible_user", "password": "ansible_password", "priv_key": "ansible_private_key"}
# Any two of these mark a topology, so a file with a mistake in it is still known as one.
_SIGNS = (rb"(?m)^\W*nodes\W*:", rb"(?i)\btype\W+(TG|DUT)\b", rb"(?s)\binterfaces\W*:.*\bpci_address\W*:")
# YAML reads these as a tag, a comment, a list, a mapping or an anchor with no value.
_MISREAD_PASSWORD = re.compile(rb"(?m)^[ \t]*password:[ \t]+(?:!(?!!str )|[#\[{]|&\S*[ \t\r]*$)")


def is_topology(path: Path) -> bool:
    if not path.is_file():
        return False
    text = _ascii(path.read_bytes()[:MAX_BYTES])
    return len([sign for sign in _SIGNS if re.search(sign, text)]) >= 2


def _ascii(data: bytes) -> bytes:
    """YAML may be UTF-16, which has a zero byte beside each ASCII letter."""
    return data.replace(b"\0", b"")


def testbed_name(path: Path) -> str:
    return re.sub(r"\W", "_", path.name.partition(".")[0])


def read_topology(path: Path, warn: Callable[[str], None]) -> dict[str, dict[str, Any]]:
    """Return each host's variables, by its name."""
    try:
        nodes = _mapping(_mapping(_load(path), "the file").get("nodes"), "nodes")
        hosts = {name: _host(name, _mapping(node, name)) for name, node in nodes.items()}
        if (tgs := sum(host["testbed_role"] == "tg" for host in hosts.values())) != 1:
            raise BenchError(f"a topology needs one node of type TG, and this has {tgs}")
    except BenchError as error:
        raise BenchError(f"{path}: {error}") from None
    for note in _drop_unusable_ports(hosts):
        warn(f"{path}: {note}, so it is left out")
    testbed = testbed_name(path)
    return {f"{testbed}-{name.lower()}": {**host, "testbed_name": testbed} for name, host in hosts.items()}


class _TextLoader(yaml.BaseLoader):
    """Keeps every value as typed, so that no address or password turns into a number."""

    def construct_mapping(self, node: Any, deep: bool = False) -> dict[Any, Any]:
        found = super().construct_mapping(node, deep)
        if len(found) < len(node.value):
            raise yaml.MarkedYAMLError(problem="a key is there twice", problem_mark=node.start_mark)
        found = {**found.pop("<<", {}), **found}
        return {key: value for key, value in found.items() if value != ""}


def _load(path: Path) -> object:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise BenchError("a topology file may have up to 1 MB")
        data = path.read_bytes()
        text = _ascii(data)
        if re.search(rb"(?m)^\s*host:.*(\{\{|\$\{)", text):
            raise BenchError("this is a template; fill in its placeholders first")
        if misread := _MISREAD_PASSWORD.search(text):
            line = text.count(b"\n", 0, misread.start()) + 1
            raise BenchError(f"line {line} has a password that YAML does not read as text; put it in quotes")
        return yaml.load(data, _TextLoader)
    except OSError as error:
        raise BenchError(str(error.strerror)) from None
    except yaml.MarkedYAMLError as error:  # Its own text quotes the line, which may hold a password.
        line = error.problem_mark.line + 1 if error.problem_mark else 0
        problem = re.sub(r"['\"].*", "(not shown)", str(error.problem))
        advice = "If it holds a password, put that in quotes"
        raise BenchError(f"line {line} is not valid YAML: {problem}. {advice}") from None
    except yaml.YAMLError:
        raise BenchError("it is not UTF-8 text") from None


def _mapping(value: object, what: str) -> dict[str, Any]:
    """Refuse without quoting the value, which may hold a password."""
    if not isinstance(value, dict):
        raise BenchError(f"{what} must be a mapping")
    return value


def _host(name: str, node: dict[str, Any]) -> dict[str, Any]:
    for key in ("type", "host", "interfaces"):
        if key not in node:
            raise BenchError(f"the node {name} has no {key}")
    for key in ("type", "subtype", "host", "port", "username"):
        # A wrong indent makes the next line, which may hold a password, part of this value.
        if not isinstance(value := node.get(key, ""), str) or len(value.split()) > 1:
            raise BenchError(f"the {key} of the node {name} must be one word; check the indent of the line after it")
    role = values.choice(node["type"], f"type of {name}", ("tg", "dut"))
    if role == "tg":
        values.choice(node.get("subtype", "trex"), f"subtype of {name}", ("trex",))
    ports = _mapping(node["interfaces"], f"{name}: interfaces")
    return {
        "ansible_host": str(node["host"]).strip(),
        "ansible_port": values.integer(node.get("port", 22), f"{name}: port", low=1, high=65535),
        **{variable: str(node[key]) for key, variable in _LOGIN.items() if key in node},
        "ansible_become": node.get("username") != "root",
        **({"ansible_become_password": str(node["password"])} if "password" in node else {}),
        "testbed_role": role,
        "testbed_ports": {port: _port(f"{name} {port}", spec) for port, spec in ports.items()},
    }


def _port(what: str, value: object) -> dict[str, Any]:
    spec = _mapping(value, what)
    for key in ("pci_address", "link", "model"):
        if key not in spec:
            raise BenchError(f"{what} has no {key}")
    nic = our_nic(spec["model"])
    mac = values.mac_address(spec.get("mac_address", "0" * 12), f"{what}: mac_address")
    return {
        "pci": values.pci_address(spec["pci_address"], f"{what}: pci_address"),
        "link": str(spec["link"]).strip().lower(),
        "nic": nic,
        **limits_of(nic),
        **({"mac": mac} if mac.strip("0:") else {}),
        **({"vf": True} if spec.get("driver") in ("iavf", "i40evf", "ixgbevf") else {}),
        **({"vlan": spec["vlan"]} if spec.get("vlan", "0") != "0" else {}),
    }


def _drop_unusable_ports(hosts: dict[str, dict[str, Any]]) -> list[str]:
    """CSIT looks only at the ports that a test needs, so its files may list some that none could use."""
    notes = []
    for name, host in hosts.items():
        first: dict[str, str] = {}
        for port, spec in list(host["testbed_ports"].items()):
            if first.setdefault(spec["pci"], port) != port:
                notes.append(f"{name} {port} has the PCI address of {first[spec['pci']]}")
                del host["testbed_ports"][port]
    ends = Counter(spec["link"] for host in hosts.values() for spec in host["testbed_ports"].values())
    for name, host in hosts.items():
        for port, spec in list(host["testbed_ports"].items()):
            if ends[spec["link"]] == 1:
                notes.append(f"{name} {port} is the only end of {spec['link']}")
                del host["testbed_ports"][port]
    return notes
