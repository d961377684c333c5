"""A service on a vswitch of its own, driven without Ansible."""

from contextlib import contextmanager
from pathlib import Path

from ansible_collections.dataplane.bench.plugins.module_utils.duts.control import Control
from ansible_collections.dataplane.bench.plugins.module_utils.host.daemon import run_folder
from ansible_collections.dataplane.bench.plugins.module_utils.host.facts import host_facts
from ansible_collections.dataplane.bench.plugins.plugin_utils.plan.fit import fit

from tests.support.generators import VPP_PREFIX
from tests.support.labs import hosts_of, plan_for
from tests.support.namespace import cable


def spec_for(test, dut="ovs", catalogue=(), **settings):
    """Fit a test to this machine, whose namespace gets the DUT's two ports."""
    for port in ("p0", "p1"):
        if not Path("/sys/class/net", port).exists():
            cable(port, f"far-{port}", 1500)
    plan = plan_for("2n-veth", tests=test, dut=dut, methods="mrr", catalogue=list(map(str, catalogue)))
    hosts = hosts_of(plan)
    for host in hosts.values():
        host.facts = host_facts()
        host.cpus = [host.facts["cpu"]["threads"][-1]["id"]]
        host.setup["functions"] = {**host.setup["functions"], **settings}
        host.setup["vpp"]["prefix"] = VPP_PREFIX
        host.setup["dpdk"]["testpmd"]["program"] = "dpdk-testpmd"
    return fit(plan, plan.cases[0], hosts).duts["2n-veth-dut1"]


@contextmanager
def controlled():
    folder = run_folder("/run/dataplane-bench/2n-veth-dut1")
    try:
        yield Control(folder), folder
    finally:
        Control(folder).remove()
