"""Inventories as the plan reads them, and hosts as discovery would find them."""

from functools import cache
from unittest.mock import patch

import yaml
from ansible_collections.dataplane.bench.plugins.plugin_utils.plan.catalogue import load_catalogue
from ansible_collections.dataplane.bench.plugins.plugin_utils.plan.inventory import find_testbeds, parse_testbed
from ansible_collections.dataplane.bench.plugins.plugin_utils.plan.placement import Host
from ansible_collections.dataplane.bench.plugins.plugin_utils.plan.plan import make_plan
from ansible_collections.dataplane.bench.plugins.plugin_utils.plan.settings import parse_settings

from tests.support.playbooks import ROOT

FUNCTIONS = {
    name.removeprefix("functions_"): value
    for name, value in yaml.safe_load((ROOT / "roles/functions/defaults/main.yml").read_text()).items()
}


def shipped(name):
    return yaml.safe_load(next(ROOT.glob(f"inventories/*/{name}.yml")).read_text())


@cache
def _shipped_catalogue():
    return load_catalogue()


def _catalogue(extra):
    """Reading the shipped one takes half a second, which is most of a test's time."""
    return load_catalogue(extra) if extra else _shipped_catalogue()


def plan_for(inventory, **settings):
    inventory = shipped(inventory) if isinstance(inventory, str) else inventory
    hosts = {
        host: {**group.get("vars", {}), **own} for group in inventory.values() for host, own in group["hosts"].items()
    }
    groups = {"all": list(hosts), **{name: list(group["hosts"]) for name, group in inventory.items()}}

    def variables(host, prefix):
        return {key: value for key, value in hosts[host].items() if key.startswith(prefix)}

    name, members = next(iter(find_testbeds(groups, variables).items()))
    testbed = parse_testbed(name, members, variables)
    with patch(f"{parse_settings.__module__}.load_catalogue", _catalogue):
        return make_plan(testbed, parse_settings({f"benchmark_{k}": v for k, v in settings.items()}))


def skylake(node, numa=0, smt=2, free_pages=8192, **nic):
    """Return a tuned server with 2 x 28 cores, whose NICs are all on one NUMA node."""
    threads = [
        {"id": cpu, "core": cpu % 56, "socket": cpu % 56 // 28, "numa": cpu % 56 // 28} for cpu in range(56 * smt)
    ]
    usual = {
        "interface": None,
        "numa": numa,
        "management": False,
        "in_use": False,
        "pcie_width": 8,
        "pcie_max_width": 8,
        "pcie_gts": 8,
        "pcie_max_gts": 8,
    }
    facts = {
        "uid": 0,
        "arch": "x86_64",
        "kvm": True,
        "boot_id": node.name,
        "cpu": {"threads": threads, "isolated": [thread["id"] for thread in threads if thread["core"] % 28]},
        "numa": [{"id": each, "hugepages": {"2M": {"total": 8192, "free": free_pages}}} for each in (0, 1)],
        "nics": [{**usual, "pci": port.pci, **nic} for port in node.ports],
    }
    setup = {
        "trex": {"dir": "/opt/trex", "cores": 7, "memory_mb": 0, "arguments": []},
        "vpp": {"prefix": "/usr", "descriptors": 1024, "extra_plugins": [], "stanzas": {}},
        "dpdk": {name: {"program": name, "descriptors": 1024} for name in ("testpmd", "l3fwd")},
        "ovs": {"program": "", "descriptors": 2048, "other_config": {}},
        "functions": FUNCTIONS,
    }
    return Host(facts, [], setup)


def hosts_of(plan, **options):
    return {node.name: skylake(node, **options) for node in plan.testbed.nodes}
