"""Testbeds of real cards on real servers, as discovery finds them after provisioning."""

import copy
import tempfile
from functools import cache
from pathlib import Path

import yaml
from ansible_collections.dataplane.bench.plugins.module_utils.host.cpu_facts import cpu_facts, numa_facts
from ansible_collections.dataplane.bench.plugins.module_utils.provision.hugepages import plan_hugepages
from ansible_collections.dataplane.bench.plugins.module_utils.provision.tuning_plan import isolated_cpus
from ansible_collections.dataplane.bench.plugins.plugin_utils.plan.fit import fit
from ansible_collections.dataplane.bench.plugins.plugin_utils.plan.placement import DoesNotFitError

from tests.support import sysfs
from tests.support.labs import plan_for, skylake
from tests.support.playbooks import ROOT

TREX = yaml.safe_load((ROOT / "roles/trex/defaults/main.yml").read_text())
# How to write each server's sysfs, and the NUMA node of its cards.
SERVERS = {
    "skylake": (lambda root: sysfs.server(root, 2, 28, 2), 1),
    "nps4": (lambda root: sysfs.server(root, 2, 32, 2, nodes=4, vendor="amd", memory_mb=32_000), 2),
    "snc": (lambda root: sysfs.server(root, 2, 32, 2, nodes=2, memory_mb=64_000), 3),
    "hybrid": (lambda root: sysfs.hybrid(root, 8, 16), 0),
    "arm": (lambda root: sysfs.server(root, 2, 80, vendor="arm"), 1),
}
CARDS = {
    "x710": {"device_id": "8086:1572", "driver": "i40e"},
    "x520": {"device_id": "8086:10fb", "driver": "ixgbe"},
    "e810cq": {"device_id": "8086:1592", "driver": "ice"},
    "cx6": {"device_id": "15b3:101b", "driver": "mlx5_core"},
    "ena": {"device_id": "1d0f:ec20", "driver": "ena"},
    "igb": {"device_id": "8086:10c9", "driver": "igb"},
}


def inventory(nic, duts=1, **port):
    """Return a TG and its DUTs in one ring."""
    names = ["tg", *(f"dut{number + 1}" for number in range(duts))]
    hosts = {}
    for index, name in enumerate(names):
        links = (0, duts) if name == "tg" else (index - 1, index)
        ports = {
            f"p{side}": {"pci": f"0000:18:00.{side}", "nic": nic, "link": f"link{link}", **port}
            for side, link in enumerate(links)
        }
        hosts[name] = {"testbed_role": "tg" if name == "tg" else "dut", "testbed_ports": ports}
    return {"lab": {"hosts": hosts}}


def provisioned(root):
    """Return the facts of the server under `root`, once host_tuning has isolated its CPUs and reserved its pages."""
    cpu, numa = cpu_facts(root), numa_facts(root)
    cpu["isolated"] = isolated_cpus("auto", cpu["threads"])
    reserved = plan_hugepages({"2M": "auto"}, numa, {thread["numa"] for thread in cpu["threads"]}, {})
    for size, counts in reserved.items():
        for node in numa:
            count = counts.get(str(node["id"]), 0)
            node["hugepages"][size] = {"total": count, "free": count}
    return {"cpu": cpu, "numa": numa, "arch": "aarch64" if cpu["vendor"] == "arm" else "x86_64"}


@cache
def _facts(server):
    with tempfile.TemporaryDirectory() as folder:
        return provisioned(SERVERS[server][0](Path(folder)))


def hosts_on(plan, server, card, **nic):
    hosts = {}
    for node in plan.testbed.nodes:
        host = hosts[node.name] = skylake(node, **{"numa": SERVERS[server][1], **CARDS[card], **nic})
        host.facts |= copy.deepcopy(_facts(server))
        host.cpus = list(node.cpus)
        host.setup["trex"] |= {key: TREX[f"trex_{key}"] for key in ("cores", "memory_mb", "cfg")}
    return hosts


def fitted_job(job, server, card, driver, duts, **settings):
    """Yield each case that is not left out, and how it was fitted. A search stands for the other methods."""
    plan = plan_for(inventory(card, duts), job=job, driver=driver, **settings)
    hosts = hosts_on(plan, server, card)
    by_method = sorted(plan.cases, key=lambda case: case.method == "ndrpdr")
    for case in {(case.test.name, case.dut, case.frame, case.cores): case for case in by_method}.values():
        try:
            yield case, fit(plan, case, hosts)
        except DoesNotFitError:
            continue
