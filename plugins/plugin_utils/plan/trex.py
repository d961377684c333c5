"""Fitting TRex to its host: its threads, its memory and its `trex_cfg.yaml`."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any

import yaml

from ...module_utils.errors import BenchError
from ...module_utils.host.cards import Trex, family_of
from ...module_utils.host.cores import Core, cpus_of, list_text
from ...module_utils.values import integer, mapping
from .memory import hugepages_mb
from .placement import DoesNotFitError, Facts, find_nic, usable_cores
from .templates import render_role_template

JUMBO_MTU = 9000
# The sizes of TRex's own tables (trex-core issue 1119).
LAST_NODE, LAST_CPU = 3, 119
# CSIT gives TRex 16 cores and 8 GB. Half of that is enough below 100 Gbps.
USUAL_CORES, FAST_CORES, FAST_GBPS = 8, 16, 100
LOW_END_MB, ONE_CORE_MB, USUAL_MB, FAST_MB = 512, 1024, 4096, 8192
DRIVER_MB = 128  # For a card's rings, on its own node.
# The keys of trex_cfg.yaml that the run depends on, and what to do in place of setting them.
_OWN_KEYS = {
    **dict.fromkeys(("interfaces", "port_limit"), "set testbed_ports or trex_ports"),
    **dict.fromkeys(("c", "platform", "low_end", "low_end_core"), "set trex_cores and testbed_cpus"),
    "limit_memory": "set trex_memory_mb",
    **dict.fromkeys(("zmq_rpc_port", "zmq_pub_port"), "only TRex's usual ports are closed to other hosts"),
}


@dataclass(frozen=True)
class Layout:
    master: int
    latency: int
    workers: list[int]  # None in TRex's low-end mode, where all threads share the master's CPU.
    numa: int
    cpus: list[int]  # All that it keeps busy, with their siblings.
    memory_mb: int
    hugepages_mb: dict[int, int]  # By NUMA node.

    @property
    def low_end(self) -> bool:
        return not self.workers


def trex_server(
    setup: dict[str, Any], facts: Facts, ports: list[dict[str, Any]], cpus: list[int], mtu: int, shared: bool = False
) -> tuple[dict[str, Any], Layout]:
    """Return the arguments of the module `trex_server`, and the layout behind them.

    `shared` says that a DUT on the same machine needs cores too.
    """
    nics = [find_nic(facts, port) for port in ports]
    cards = [family_of(device_id=nic.get("device_id"), driver=nic.get("driver")).trex for nic in nics]
    usable = usable_cores(facts, cpus, nics[0].get("numa"))
    if not usable:
        raise BenchError("TRex has no core on its NIC's NUMA node; check testbed_cpus and the isolated CPUs")
    memory_mb = integer(setup["memory_mb"], "trex_memory_mb")
    pci = [port["pci"] for port in ports if port.get("pci")]
    layout = None
    if pci:
        fast = min(port.get("gbps", 0) for port in ports) >= FAST_GBPS and not shared
        most_cores = integer(setup["cores"], "trex_cores") or _usual_cores(cards, fast)
        layout = _on_several_cpus(facts, _within_reach(facts, usable), most_cores, memory_mb)
    layout = layout or _low_end(usable[0], memory_mb or LOW_END_MB, on_pci=bool(pci))
    context = {
        **asdict(layout),
        "low_end": layout.low_end,
        "ports": ports,
        "mtu": mtu,
        "port_mtu": mtu if pci and any(card.needs_port_mtu for card in cards) else None,
        "dpdk_options": _dpdk_options(layout, cards) if pci else [],
    }
    config = _with_users_keys(render_role_template("trex", "trex_cfg.yaml.j2", context), setup.get("cfg"))
    return {"dir": setup["dir"], "config": config, "pci": pci, "arguments": setup["arguments"]}, layout


def _usual_cores(cards: list[Trex], fast: bool) -> int:
    return min([FAST_CORES if fast else USUAL_CORES, *(card.most_cores for card in cards if card.most_cores)])


def _within_reach(facts: Facts, usable: list[Core]) -> list[Core]:
    """Keep the cores whose numbers TRex accepts."""
    if reached := [core for core in usable if _accepts(core)]:
        return reached
    others = (usable_cores(facts, (), node["id"]) for node in facts["numa"])
    largest = max(([core for core in cores if _accepts(core)] for cores in others), key=len)
    example = f", such as {list_text(cpus_of(largest))}" if largest else ""
    raise DoesNotFitError(
        f"TRex uses only NUMA nodes up to {LAST_NODE} and CPUs up to {LAST_CPU}, and its cores would be on node"
        f" {usable[0].numa}, from CPU {usable[0].cpus[0]}; move its NIC to the first socket, turn SNC or NPS off,"
        f" or set the TG's testbed_cpus to CPUs of another node{example}"
    )


def _accepts(core: Core) -> bool:
    return core.numa <= LAST_NODE and core.cpus[0] <= LAST_CPU


def _on_several_cpus(facts: Facts, usable: list[Core], most_cores: int, memory_mb: int) -> Layout | None:
    """Give control, latency and each sender a core. With under three cores, find three CPUs, or return None."""
    cores, numa = usable[: most_cores + 2], usable[0].numa
    threads = [core.cpus[0] for core in cores]
    if len(threads) < 3:
        # Control is mostly idle, so it can join the host's own work. Latency can run beside the sender.
        own, isolated = cpus_of(cores), facts["cpu"]["isolated"]
        hosts = [thread["id"] for thread in facts["cpu"]["threads"] if thread["id"] not in (*own, *isolated)]
        siblings = [cpu for cpu in own if cpu not in threads]
        more = [cpu for cpu in (*hosts[:1], *siblings) if cpu <= LAST_CPU]
        threads = [*more[: 3 - len(threads)], *threads]
    if len(threads) < 3:
        return None
    master, latency, *workers = threads
    memory_mb = memory_mb or _usual_memory_mb(facts, numa, len(workers))
    return Layout(
        master=master,
        latency=latency,
        workers=workers,
        numa=numa,
        cpus=cpus_of(cores),
        memory_mb=memory_mb,
        hugepages_mb={numa: memory_mb},
    )


def _usual_memory_mb(facts: Facts, numa: int, workers: int) -> int:
    if workers == 1:
        return ONE_CORE_MB
    # The total, since the free pages are fewer once TRex runs, and its configuration must not change with that.
    if workers > USUAL_CORES and hugepages_mb(facts, numa, "total") >= FAST_MB:
        return FAST_MB
    return USUAL_MB


def _low_end(core: Core, memory_mb: int, on_pci: bool) -> Layout:
    """In this mode TRex keeps its buffers on node 0, wherever it runs. On kernel ports it needs no hugepages."""
    return Layout(
        master=core.cpus[0],
        latency=core.cpus[0],
        workers=[],
        numa=core.numa,
        cpus=list(core.cpus),
        memory_mb=memory_mb,
        hugepages_mb={core.numa: DRIVER_MB, 0: memory_mb} if on_pci else {},
    )


def _dpdk_options(layout: Layout, cards: list[Trex]) -> list[str]:
    options = ["--huge-unlink"]  # Or its pages stay taken after it has ended.
    if layout.low_end:  # It ignores limit_memory then, and would take every hugepage.
        by_node = (layout.hugepages_mb.get(node, 0) for node in range(layout.numa + 1))
        options.append(f"--socket-mem={','.join(map(str, by_node))}")
    if any(card.sends_first_segment_only for card in cards):
        options.append("--force-max-simd-bitwidth=128")  # Only the driver's AVX paths drop a frame's second buffer.
    return options


def _with_users_keys(config: str, given: object) -> str:
    """Add `trex_cfg` to the generated file."""
    keys = mapping(given, "trex_cfg")
    if not keys:
        return config
    (settings,) = yaml.safe_load(config)
    for key, value in keys.items():
        if key in _OWN_KEYS:
            raise BenchError(f"trex_cfg cannot set '{key}', which the run depends on; {_OWN_KEYS[key]}")
        if key in ("ext_dpdk_opt", "port_info") and not isinstance(value, list):
            raise BenchError(f"trex_cfg: {key} must be a list, not '{value}'")
        if key == "ext_dpdk_opt":
            settings[key] = [*(option for option in settings.get(key, []) if option not in value), *map(str, value)]
        elif key == "port_info":
            if len(value) != len(settings[key]):
                raise BenchError("trex_cfg: port_info needs one mapping for each of the two ports")
            for port, more in zip(settings[key], value, strict=True):
                port.update(mapping(more, "trex_cfg: port_info"))
        else:
            settings[key] = value
    return yaml.safe_dump([settings], sort_keys=False)
