"""Settings of a kernel interface that last for one run. Each is put back as it was found."""

from __future__ import annotations

import json
import re

from .cards import LldpFlag
from .shell import run
from .undo import Undo


def _on_or_off(is_on: bool) -> str:
    return "on" if is_on else "off"


def remember_link(undo: Undo, name: str) -> None:
    """Note all that we, or a program that takes the port, may change with `ip link`."""
    (link,) = json.loads(run("ip", "-json", "link", "show", "dev", name))
    flags, change = link["flags"], ("ip", "link", "set", "dev", name)
    # Each has a command of its own, so that a driver that refuses one still gets the others.
    undo.later(*change, "up" if "UP" in flags else "down")
    undo.later(*change, "mtu", link["mtu"])
    undo.later(*change, "promisc", _on_or_off("PROMISC" in flags), "allmulticast", _on_or_off("ALLMULTI" in flags))
    undo.later(*change, "address", link["address"])


def stop_flow_control(undo: Undo, name: str) -> None:
    """Turn pause frames off. mlx5 refuses `autoneg on`, and i40e and ice refuse any change of it."""
    found = dict(re.findall(r"^(Autonegotiate|RX|TX):\s+(on|off)", run("ethtool", "-a", name), re.MULTILINE))
    undo.later("ethtool", "-A", name, "autoneg", found["Autonegotiate"], "rx", found["RX"], "tx", found["TX"])
    # The check after the claim names a port that keeps it on.
    run("ethtool", "-A", name, "autoneg", "off", check=False)
    run("ethtool", "-A", name, "rx", "off", "tx", "off", check=False)


def stop_lldp(undo: Undo, name: str, flag: LldpFlag) -> None:
    """A card's own LLDP frames would be counted as test frames."""
    if f"{flag.name}:{flag.usual}" in run("ethtool", "--show-priv-flags", name).replace(" ", ""):
        undo.later("ethtool", "--set-priv-flags", name, flag.name, flag.usual)
        run("ethtool", "--set-priv-flags", name, flag.name, flag.quiet, check=False)


def keep_vlan_tags(undo: Undo, name: str) -> None:
    """A tag that the card strips never reaches an XDP socket."""
    if re.search(r"^rx-vlan-offload: on$", run("ethtool", "-k", name), re.MULTILINE):
        undo.later("ethtool", "-K", name, "rxvlan", "on")
        run("ethtool", "-K", name, "rxvlan", "off")
