"""Taking names, addresses and passwords out of the file for a bug report."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Mapping
from typing import Any

HIDDEN = "(hidden)"
_LOGINS = (
    r"\b\w+://\S+",  # A URL may hold a login or a token.
    r"[\w.-]+@[\w.-]+",
    # SSH names a host as its own settings do, which the inventory need not know.
    r"(?:(?<=resolve hostname )|(?<=connect to host )|(?<=onnection to ))[\w-]+(?:\.[\w-]+)*(?=:? )",
)
_DOMAIN = r"(?:\.[A-Za-z][\w-]*)*"
_ADDRESS = re.compile(r"(?<![\w.])(?:\d+(?:\.\d+){3}|[0-9A-Fa-f]*:[0-9A-Fa-f:]*:[0-9A-Fa-f]+)(?!\w|\.\d)")
# The ranges that are set aside for benchmarks, which tests use.
_TEST_NETWORKS = (ipaddress.ip_network("198.18.0.0/15"), ipaddress.ip_network("2001:2::/48"))
_KEYED_BY_HOST = ("hosts", "duts")
# These hold our own words, or versions. A host or user may well be called `trex`, and a version look like an address.
_NEVER_PRIVATE = ("dut", "driver", "type", "method", "status", "verdict", "firmware", "driver_version", "kernel")


def without_private(value: Any, private: Mapping[str, str], key: str = "") -> Any:
    """`private` maps each known text to what stands in its place. `key` is the one that `value` is under."""
    if isinstance(value, Mapping):
        renamed = private if key in _KEYED_BY_HOST else {}
        return {renamed.get(name, name): without_private(item, private, name) for name, item in value.items()}
    if isinstance(value, list):
        return [without_private(item, private, key) for item in value]
    if isinstance(value, str) and key not in _NEVER_PRIVATE:
        return _ADDRESS.sub(_unless_for_tests, _without_names(value, private))
    return value


def _without_names(text: str, private: Mapping[str, str]) -> str:
    # A password may hold an @, so the known texts go first. A URL starts before any that it holds.
    known = "|".join(map(re.escape, sorted(private, key=len, reverse=True))) or "(?!)"
    pattern = "|".join([rf"(?<!\w)(?P<known>{known})(?!\w|://)(?:@[\w.-]+|{_DOMAIN})", *_LOGINS])
    return re.sub(pattern, lambda match: private.get(match["known"], HIDDEN), text)


def _unless_for_tests(match: re.Match[str]) -> str:
    try:
        address = ipaddress.ip_address(match[0])
    except ValueError:  # A PCI address, a MAC address or a time.
        return match[0]
    return match[0] if any(address in network for network in _TEST_NETWORKS) else HIDDEN
