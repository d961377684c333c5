"""Bringing one PF's VFs to their planned state, in the order that drivers need."""

from __future__ import annotations

import json
import re
from functools import partial
from typing import Any

from ..errors import BenchError
from ..host import pci
from ..host.nic_facts import NET, interfaces_of, link_name
from ..host.shell import read, run, wait_until
from .bindings import driver_changes, recognise
from .change import Change, write
from .vf_plan import DEFAULTS

PATIENCE_S = 20


def pf_changes(pf: dict[str, Any], management: list[str]) -> list[Change]:
    recognise(pf, management)
    address, vfs = pf["pci"], pf["vfs"]
    interface = next(iter(interfaces_of(address)), None)
    changes = _up(interface) if interface and vfs else []  # A VF has no link while its PF is down.
    existing, mode = vf_addresses(address), _mode(address) if interface else None
    if pf["mode"] == "switchdev" and not mode:
        raise BenchError(f"{address} has no switchdev mode under its driver {pci.driver_of(address)}")
    mode = mode or "legacy"
    if (len(existing), mode) != (len(vfs), pf["mode"]):
        lines = [f"{len(vfs)} in {pf['mode']} mode", *(f"VF {n}: {_text(vf)}" for n, vf in enumerate(vfs))]
        found, wanted = f"{len(existing)} in {mode} mode", "\n".join(lines)
        make = partial(_create, pf, interface, mode)
        return [*changes, Change(f"the set of VFs on {address}", found, wanted, make, tuple(existing))]

    live = _settings(interface) if interface else {}
    for number, (device, vf) in enumerate(zip(existing, vfs)):
        if wrong := _differences(vf, live.get(number, {}), pf["mode"]):
            found = _text({key: live.get(number, {}).get(key) for key in wrong})
            make = partial(_reconfigure, pf, str(interface), number)
            changes.append(Change(f"{address} VF {number}", found, _text(wrong), make, (device,)))
        changes += driver_changes(device, vf["driver"])
    return changes + [change for name in representors(pf).values() for change in _up(name)]


def vf_addresses(address: str) -> list[str]:
    count = int(read(pci.PCI / address / "sriov_numvfs", "0"))
    return [str(link_name(pci.PCI / address / f"virtfn{number}")) for number in range(count)]


def representors(pf: dict[str, Any]) -> dict[int, str]:
    """Find each VF's port on the NIC's switch, which all its PFs may share."""
    names = interfaces_of(pf["pci"]) if pf["mode"] == "switchdev" else []
    switch = names and read(NET / names[0] / "phys_switch_id")
    pattern = re.compile(rf"(?:c\d+)?(?:pf{pf['pci'][-1]})?vf(\d+)")
    return {
        int(match[1]): path.name
        for path in (NET.iterdir() if switch else ())
        if read(path / "phys_switch_id") == switch and (match := pattern.fullmatch(read(path / "phys_port_name")))
    }


def _create(pf: dict[str, Any], interface: str | None, mode: str) -> None:
    """No driver may take a VF before its settings are there: it would keep a random MAC, or keep it from vfio."""
    address, device = pf["pci"], pci.PCI / pf["pci"]
    write(device / "sriov_numvfs", 0)  # The kernel changes a count only through zero.
    if mode != pf["mode"]:
        run("devlink", "dev", "eswitch", "set", f"pci/{address}", "mode", pf["mode"])
        interface = pci.kernel_interface(address)  # Some drivers make it anew.
        run("ip", "link", "set", "dev", interface, "up")
    if not pf["vfs"]:
        return
    autoprobe = read(device / "sriov_drivers_autoprobe", "1")
    write(device / "sriov_drivers_autoprobe", 0)
    try:
        write(device / "sriov_numvfs", len(pf["vfs"]))
        made = vf_addresses(address)
        if len(made) != len(pf["vfs"]):
            raise BenchError(f"{address} made {len(made)} of the {len(pf['vfs'])} VFs asked for; see dmesg")
        for number, vf in enumerate(pf["vfs"]):
            if interface:
                _configure(pf, interface, number)
            if vf["driver"] != pci.KERNEL:
                pci.bind(made[number], vf["driver"])
    finally:
        write(device / "sriov_drivers_autoprobe", autoprobe)
    for vf_address, vf in zip(made, pf["vfs"]):
        pci.bind(vf_address, vf["driver"])
    if pf["mode"] == "switchdev":
        if not wait_until(lambda: len(representors(pf)) == len(made), PATIENCE_S):
            raise BenchError(f"{address} has {len(representors(pf))} representors for {len(made)} VFs; see dmesg")
        for name in representors(pf).values():
            run("ip", "link", "set", "dev", name, "up")


def _reconfigure(pf: dict[str, Any], interface: str, number: int) -> None:
    """A VF's driver reads its MAC and VLAN only when it binds."""
    device = vf_addresses(pf["pci"])[number]
    pci.bind(device, "none")
    try:
        _configure(pf, interface, number)
    finally:
        pci.bind(device, pf["vfs"][number]["driver"])


def _configure(pf: dict[str, Any], interface: str, number: int) -> None:
    """Set until it reads back, since a VF that is resetting refuses or forgets a setting."""
    problem = ""

    def attempt() -> bool:
        nonlocal problem
        wrong = _differences(pf["vfs"][number], _settings(interface).get(number, {}), pf["mode"])
        if wrong:
            problem = f"{_text(wrong)} does not read back"
            try:
                run("ip", "link", "set", "dev", interface, "vf", number, *_text(wrong).replace("_mbps", "").split())
            except BenchError as error:
                problem = str(error)
        return not wrong

    if not wait_until(attempt, PATIENCE_S, 0.05):
        raise BenchError(f"{pf['pci']} VF {number}: {problem}")


def _differences(vf: dict[str, Any], live: dict[str, Any], mode: str) -> dict[str, Any]:
    """A setting that the driver does not report counts as being at its default."""
    keys = ("mac", "max_tx_rate_mbps") if mode == "switchdev" else DEFAULTS
    return {key: vf[key] for key in keys if vf[key] is not None and vf[key] != live.get(key, DEFAULTS[key])}


def _settings(interface: str) -> dict[int, dict[str, Any]]:
    found = {}
    for info in json.loads(run("ip", "-j", "-d", "link", "show", "dev", interface))[0].get("vfinfo_list", []):
        found[info["vf"]] = {
            "mac": info.get("address", info.get("mac")),
            "vlan": (info.get("vlan_list") or [info])[0].get("vlan", 0),
            "max_tx_rate_mbps": info.get("rate", {}).get("max_tx", 0),
            **{key: info[key] for key in ("trust", "spoofchk") if key in info},
        }
    return found


def _mode(address: str) -> str | None:
    try:
        match = re.search(r"\bmode (\w+)", run("devlink", "dev", "eswitch", "show", f"pci/{address}"))
    except BenchError:  # Most NICs have no such switch.
        return None
    return match[1] if match else None


def _up(interface: str) -> list[Change]:
    if int(read(NET / interface / "flags", "0"), 16) & 1:
        return []
    return [Change(interface, "down", "up", partial(run, "ip", "link", "set", "dev", interface, "up"))]


def _text(settings: dict[str, Any]) -> str:
    words = {key: ("on" if value else "off") if isinstance(value, bool) else value for key, value in settings.items()}
    return " ".join(f"{key} {value}" for key, value in words.items() if value is not None)
