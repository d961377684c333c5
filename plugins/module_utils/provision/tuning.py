"""The module `host_tuning`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ..errors import BenchError
from ..host.cores import list_text, mask_text
from ..host.cpu_facts import cpu_facts, numa_facts
from ..host.shell import read, run
from . import kernel
from .bootloader import find_bootloader, lacking, named
from .change import Change, file_change
from .converge import carry_out, provisioning, refuse_if_busy
from .hugepages import Pools, hosts_own_pools
from .service import remember
from .state import ROOT, load
from .tuning_plan import name_of, plan_tuning

_HEADER = "# Written by dataplane.bench.host_tuning.\n"
# After a removal nothing else remembers that the running kernel is tuned. The reboot clears it.
_STILL_TUNED = ROOT / "run/dataplane-bench-still-tuned"
_UNTUNED: dict[str, Any] = {
    "isolated": [],
    "housekeeping": [],
    "arguments": [],
    "hugepages": {},
    "governor": "",
    "sysctls": {},
}


@provisioning
def tune(params: dict[str, Any], check_mode: bool) -> dict[str, Any]:
    old, present = load("host_tuning"), params["state"] == "present"
    if not present and not old:
        return _reboot(_STILL_TUNED.exists())
    loader, numa = find_bootloader(ROOT, old.get("added", [])), numa_facts(ROOT)
    hosts_own = hosts_own_pools(numa, loader.others(), _pools_before_tuning(old))
    wanted = plan_tuning(params, cpu_facts(ROOT), numa, hosts_own) if present else _UNTUNED
    kernel.check_settings(ROOT, wanted)
    added = loader.to_add(wanted["arguments"])
    boot = loader.changes(added)

    # Arguments that were ours once, and are still in force, call for a reboot too.
    names = sorted({*old.get("names", []), *map(name_of, added)})
    running = kernel.running_line(ROOT)
    stale = set(named(running, names)) - {*wanted["arguments"], *loader.others()}
    reboot_due = bool(stale or lacking(running, wanted["arguments"]))

    settings, before = kernel.settings(ROOT, wanted), old.get("original", {})
    original = {path: before.get(path, read(ROOT / path)) for path in settings}
    # Gigabyte pages that the boot line gave must not pass for the host's own.
    original.update({path: before.get(path, "0") for path in settings if "1048576kB" in path})
    given_up = {path: value for path, value in before.items() if path not in settings}
    state = {**wanted, "added": added, "names": names, "original": original} if present else {}
    changes = [*boot, *remember("host_tuning", state), *_files(ROOT, wanted)]
    changes += [*kernel.setting_changes(ROOT, given_up), *kernel.kernel_changes(ROOT, wanted)]
    if reboot_due and not check_mode:
        refuse_if_busy()
    result = carry_out(changes, check_mode)
    if reboot_due and not present and not check_mode:
        _STILL_TUNED.touch()

    if reboot_due and params["rebooted"]:
        faults = kernel.boot_faults(ROOT, wanted) + [f"the running kernel still has {word}" for word in sorted(stale)]
        raise BenchError(f"after the reboot {'; '.join(faults)}. The host may boot another entry than the default")
    if not reboot_due and not check_mode:
        if faults := kernel.boot_faults(ROOT, wanted):
            raise BenchError("; ".join(faults))
        if faults := kernel.hugepage_shortfalls(ROOT, wanted):
            raise BenchError(f"{'; '.join(faults)}; reboot to free or defragment memory, or ask for fewer")
    return {
        **result,
        **{key: wanted[key] for key in ("arguments", "hugepages")},
        "isolated_cpus": list_text(wanted["isolated"]),
        **_reboot(reboot_due),
    }


def _pools_before_tuning(state: dict[str, Any]) -> Pools:
    return {
        size: {node: int(state["original"].get(kernel.pool_path(ROOT, size, node)) or 0) for node in counts}
        for size, counts in state.get("hugepages", {}).items()
    }


def _reboot(due: bool) -> dict[str, Any]:
    return {"reboot_due": due, "ansible_facts": {"host_tuning_reboot_due": due}}


def _files(root: Path, wanted: dict[str, Any]) -> list[Change]:
    """Keep other programs from undoing the tuning."""
    lines = "".join(f"{name} = {value}\n" for name, value in sorted(wanted["sysctls"].items()))
    changes = file_change(root / "etc/sysctl.d/zz-dataplane-bench.conf", lines and _HEADER + lines)
    changes += kernel.count_keeper_changes(root, wanted["hugepages"])

    def restart_irqbalance() -> None:
        run("systemctl", "daemon-reload")
        run("systemctl", "try-restart", "irqbalance.service", check=False)  # It may not be installed.

    # A file, because the unit's own EnvironmentFile would outrank a plain Environment.
    banned, isolated = "etc/dataplane-bench/irqbalance.env", wanted["isolated"]
    masks = f"IRQBALANCE_BANNED_CPULIST={list_text(isolated)}\nIRQBALANCE_BANNED_CPUS={mask_text(isolated)}\n"
    drop_in = f"{_HEADER}[Service]\nEnvironmentFile=-/{banned}\n" if isolated else ""
    changes += file_change(root / "etc/systemd/system/irqbalance.service.d/dataplane-bench.conf", drop_in)
    return changes + file_change(root / banned, _HEADER + masks if isolated else "", restart_irqbalance)
