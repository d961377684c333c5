"""The shipped jobs have no test that must fail, on the cards and servers that labs have.

With TREX_DIR and VPP_PREFIX, `release` is checked on every pair of card and server. It includes `daily`.
"""

import itertools
import json
import struct
from functools import cache

import pytest
import yaml
from ansible_collections.dataplane.bench.plugins.plugin_utils.run.prove import unproved

from tests.support import rss
from tests.support.generators import TREX_DIR, VPP_PREFIX
from tests.support.labs import plan_for
from tests.support.platforms import SERVERS, fitted_job, hosts_on, inventory

EVERY_PLATFORM = list(itertools.product(SERVERS, rss.HASHERS))
SOME_PLATFORMS = list(zip(itertools.cycle(SERVERS), rss.HASHERS, itertools.cycle([1, 2])))
exhaustive = pytest.mark.skipif(not (TREX_DIR and VPP_PREFIX), reason="set TREX_DIR and VPP_PREFIX")


def test_the_hash_gives_the_values_that_its_specification_lists():
    addresses = bytes([66, 9, 149, 187, 161, 142, 100, 80])
    assert rss.toeplitz(rss.MICROSOFT_KEY, addresses) == 0x323E8FC2
    assert rss.toeplitz(rss.MICROSOFT_KEY, addresses + struct.pack("!HH", 2794, 1766)) == 0x51CCC178


@cache
def flows_from_tg(directions, side):
    return rss.flows_from_tg(json.loads(directions), side)


def idle_workers(case, fitted, hasher):
    """Return what the proof would say of each DUT's workers, had its cards hashed the test's frames."""
    if case.test.runs_programs or case.method == "functional" or case.dut != "vpp":
        return []
    traffic = json.dumps({**fitted.arguments["traffic"], "frame": "1518"})
    specs, faults = list(fitted.duts.values()), []
    for index, spec in enumerate(specs):
        arriving = [flows_from_tg(traffic, side) for side in (0, 1)]
        if len(specs) == 2:
            other = 1 - index
            arriving[other] = rss.flows_from_dut(arriving[other], specs[other]["config"], other)
        startup = spec["startup"]
        readers = len(startup["workers"]) // case.cores * (case.test.most("io_cores") or case.cores)
        frames = rss.frames_by_worker(arriving, hasher, startup["rx_queues"], readers)
        inspected = {"ports": [{"tx": 1}], "workers": frames}
        faults += unproved(f"{case.name} on DUT {index + 1}", [], inspected, 1, spec["busy_workers"])[:1]
    return faults


def misplaced_threads(fitted, hosts):
    """Return what is wrong with where VPP's and TRex's threads run."""
    faults = []
    for name, spec in fitted.duts.items():
        facts, startup = hosts[name].facts, spec["startup"]
        threads = {thread["id"]: thread for thread in facts["cpu"]["threads"]}
        functions = [cpu for each in startup.get("functions", {}).get("each", ()) for cpu in set(each["cpus"])]
        own = [startup["main_cpu"], *startup["workers"]]
        if {threads[cpu]["numa"] for cpu in own + functions} != {facts["nics"][0]["numa"]}:
            faults.append(f"{name} has a thread away from its NIC")
        if any(threads[cpu].get("kind") == "little" for cpu in own + functions):
            faults.append(f"{name} has a thread on a little core")
        if len(set(own)) < len(own) or set(own) & set(functions):
            faults.append(f"{name} has two threads on one CPU")
    return faults


@cache
def trex_settings(config):
    return yaml.safe_load(config)[0]


def check_job(job, server, card, driver, duts, **settings):
    hosts = hosts_on(plan_for(inventory(card, duts)), server, card)
    faults, count, hashed = [], 0, set()
    for case, fitted in fitted_job(job, server, card, driver, duts, **settings):
        count += 1
        if (case.test.name, case.cores) not in hashed:  # A frame's size does not change its hash.
            hashed.add((case.test.name, case.cores))
            faults += idle_workers(case, fitted, rss.HASHERS[card, driver])
        faults += misplaced_threads(fitted, hosts)
        if fitted.trex:
            assert ("port_mtu" in trex_settings(fitted.trex["config"])) == (card == "cx6")
    assert not faults, "\n".join(faults)
    return count


@pytest.mark.parametrize(("server", "way", "duts"), SOME_PLATFORMS, ids=str)
def test_daily_has_no_test_that_must_fail(server, way, duts):
    assert check_job("daily", server, *way, duts, cores=4) >= 10


@exhaustive
@pytest.mark.parametrize("duts", [1, 2])
@pytest.mark.parametrize(("server", "way"), EVERY_PLATFORM, ids=str)
def test_release_has_no_test_that_must_fail(server, way, duts):
    assert check_job("release", server, *way, duts) >= 100
