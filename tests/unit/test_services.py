"""The wiring, cores and fit of services."""

from collections import Counter

import pytest
from ansible_collections.dataplane.bench.plugins.module_utils.errors import BenchError
from ansible_collections.dataplane.bench.plugins.plugin_utils.plan.fit import fit
from ansible_collections.dataplane.bench.plugins.plugin_utils.plan.placement import (
    DoesNotFitError,
    place_dut,
    place_functions,
    usable_cores,
)
from ansible_collections.dataplane.bench.plugins.plugin_utils.plan.services import Service
from ansible_collections.dataplane.bench.plugins.plugin_utils.report.graphs import make_graphs
from ansible_collections.dataplane.bench.plugins.plugin_utils.results.figures import Measured
from hypothesis import given
from hypothesis import strategies as st

from tests.support import made_up
from tests.support.labs import hosts_of, plan_for


def functions_of(test, hosts=None, **settings):
    plan = plan_for("2n-skx", tests=test, methods="mrr", **settings)
    return next(iter(fit(plan, plan.cases[0], hosts_of(plan, **(hosts or {}))).duts.values()))["startup"]["functions"]


@given(
    nodes=st.integers(1, 4),
    each=st.integers(4, 32),
    smt=st.sampled_from([1, 2, 4]),
    nic=st.integers(0, 3),
    vswitch=st.integers(1, 3),
    count=st.integers(1, 24),
    cores=st.integers(0, 2),
)
def test_no_core_is_given_twice_or_away_from_the_nic_and_the_ratios_hold(nodes, each, smt, nic, vswitch, count, cores):
    total, nic = nodes * each, nic % nodes
    threads = [
        {"id": n, "core": n % total, "socket": n % total // each, "numa": n % total // each} for n in range(total * smt)
    ]
    facts = {"cpu": {"threads": threads, "isolated": []}}
    usable = usable_cores(facts, [], nic)
    placed = place_dut("dut", facts, usable, vswitch)
    pairs = (count + 1) // 2
    if vswitch + pairs + (count * cores or pairs) > each - 1 or (smt == 1 and not cores):
        with pytest.raises(DoesNotFitError):
            place_functions(usable[vswitch:], count, cores)
        return
    cpus = place_functions(usable[vswitch:], count, cores)
    mains, data = [own[0] for own in cpus], [cpu for own in cpus for cpu in own[1:]]
    kinds = [{cpu % total for cpu in group} for group in ([placed.main_cpu], placed.workers, mains, data)]
    assert sum(map(len, kinds)) == len(set.union(*kinds))
    assert len(set(data)) == len(data) == count * (cores * smt or 1)
    assert {threads[cpu]["numa"] for cpu in mains + data} == {nic}
    assert (len(kinds[2]), max(Counter(cpu % total for cpu in mains).values())) == (pairs, min(2, count))
    owners = Counter(core for own in cpus for core in {cpu % total for cpu in own[1:]})
    assert (len(owners), max(owners.values())) == ((count * cores, 1) if cores else (pairs, min(2, count)))


@given(st.integers(1, 10), st.integers(1, 10), st.sampled_from(["chain", "parallel", "pipeline", "horizontal"]))
def test_each_instance_is_one_path_whose_functions_address_their_neighbours(instances, functions, wiring):
    values = dict.fromkeys(Service.__dataclass_fields__) | {"ring": 1024, "routing": True, "switching": "bridge"}
    service = Service.of(values | {"instances": instances, "functions": functions, "wiring": wiring}, "service")
    layout = service.layout(["west", "east"])
    onward = {end.link: end.link for function in layout["functions"] for end in function.ends if end.listens}
    for segment in layout["segments"][1:-1]:
        onward |= {west.number: east.number for west, east in zip(segment["west"], segment["east"], strict=True)}
    entered = {function.ends[0].link: function for function in layout["functions"]}
    for first, last in zip(layout["segments"][0]["east"], layout["segments"][-1]["west"], strict=True):
        west, east = entered.pop(first.number).ends
        assert (west.mac, west.peer_mac) == (first.peer_mac, "west")
        while east.link != last.number:
            west, next_east = entered.pop(onward[east.link]).ends
            assert (west.mac, west.peer_mac) == (east.peer_mac, east.mac)
            east = next_east
        assert east.peer_mac == "east"
    assert not entered
    assert len(layout["functions"]) == instances * functions


def test_guests_get_cores_beside_the_vswitchs_and_a_queue_for_each_pair_of_threads():
    spec = functions_of("eth-l2xcbase-eth-4vhostvr1024-2vm", cores=2, hosts={"numa": 1})
    assert [each["cpus"] for each in spec["each"]] == [[31, 32, 88, 33, 89], [87, 34, 90, 35, 91]]
    assert (spec["queues"], spec["hugepages"], spec["numa"], spec["emulated"]) == (2, True, 1, False)


@pytest.mark.parametrize(
    ("test", "hosts", "error", "message"),
    [
        ("eth-l2bd-10ch-40vh-20vm2t-vppip4", {}, DoesNotFitError, "need 30 cores, and the NIC's NUMA node has 26"),
        ("eth-l2bd-1ch-4mif-2dcr1t-vppip4", {"smt": 1}, DoesNotFitError, "only with SMT"),
        ("eth-l2bd-2ch-8vh-4vm2t-vppip4", {"free_pages": 2048}, BenchError, "vpp with its functions needs 4,7.. MB"),
    ],
)
def test_a_host_that_is_too_small_is_named(test, hosts, error, message):
    with pytest.raises(error, match=message):
        functions_of(test, hosts)


def test_density_is_a_heat_map_with_gaps_for_the_cells_that_did_not_run():
    cells = {"1ch-2vh-1vm": 6e6, "1ch-4vh-2vm": 4e6, "2ch-4vh-2vm": 5e6}
    tests = [Measured([made_up.result(rate, test=f"eth-l2bd-{cell}2t-vppip4")]) for cell, rate in cells.items()]
    (graph,) = make_graphs(tests)["Service density"]
    assert [graph.plot["data"][0][axis] for axis in "xyz"] == [[1, 2], [1, 2], [[6, 4], [5, None]]]
