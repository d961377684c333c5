"""Why a test cannot run on a testbed."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

from ...module_utils.duts.registry import KINDS
from ...module_utils.errors import BenchError
from ...module_utils.generators.registry import GENERATORS
from ...module_utils.generators.traffic import frame_sizes, parse_traffic
from .card_obstacles import card_obstacle
from .catalogue import SHIPPED, Test
from .connections import connections_obstacle
from .jinja import TemplateError, blaming
from .paths import Path
from .templates import functional_spec, render_blocks, traffic_for

_ANY_MAC = "02:00:00:00:00:00"
ANY_HOST = {
    "workers": 1,
    "io_workers": 1,
    "rx_queues": 1,
    "mtu": 1500,
    "largest_frame": 64,
    "run_dir": "/run",
    "spare_core": True,
    "qat": [],
    "frame": 64,
    "gbps": 10,
}


def is_for(test: Test, dut: str) -> bool:
    return dut in test.duts if test.duts else KINDS[dut].general


def obstacle(
    test: Test, dut: str, driver: str, path: Path, frame: str, options: dict[str, Any], functional: bool
) -> str | None:
    """`options` are the generator's, with its `type`."""
    generator = options["type"]
    if test.successor:
        return f"{test.note or 'its feature is gone'}, and its successor is {test.successor}"
    if not is_for(test, dut) and (test.duts or dut != "testpmd"):  # Asked by name, it runs any cross-connect.
        return f"it is for the DUT {' or '.join(test.duts)}" if test.duts else f"the DUT {dut} runs only its own test"
    for use in test.blocks:
        if dut not in use.block.templates:
            return f"the DUT {dut} lacks the block '{use.block.name}'"
    if reason := connections_obstacle(test, dut, driver, path, frame, generator, functional):
        return reason
    facts = {"dut": dut, "driver": driver, "nic": path.nic, "dut_count": len(path.hops), "functional": functional}
    facts |= {"frame": max(frame_sizes(frame)), "has_qat": all(hop.node.qat for hop in path.hops)}
    reasons = (use.obstacle(**facts) for use in test.blocks)
    return (
        next(filter(None, reasons), None)
        or card_obstacle(test, dut, driver, path, frame)
        or _generator_obstacle(test, dut, path, generator, functional)
        or _traffic_obstacle(test, dut, path, frame, options, functional)
    )


def _generator_obstacle(test: Test, dut: str, path: Path, generator: str, functional: bool) -> str | None:
    outside = dut == "external" and test.routed
    if test.traffic.profile and generator != "trex":
        return "a traffic profile needs the trex generator"
    if (
        outside
        and generator == "trex"
        and not test.runs_programs
        and not all(port.gateway_mac for port in path.tg_ports)
    ):
        return "TRex does not resolve a gateway; set gateway_mac on the TG's ports"
    if functional and not GENERATORS[generator].captures:
        return f"the {generator} generator cannot send and capture single frames"
    if functional and (outside or test.traffic.profile or not path.hops):
        return "the method functional cannot know what its frames should become"
    return None


@lru_cache(maxsize=1)
def _any_traffic(test: Test, path: Path, external: bool) -> dict[str, Any]:
    """A test's frame sizes are planned in a row, and differ in nothing else."""
    return traffic_for(test, path, "1518", dict.fromkeys(path.ports, _ANY_MAC), external)


def _traffic_obstacle(
    test: Test, dut: str, path: Path, frame: str, options: dict[str, Any], functional: bool
) -> str | None:
    spec = {"ports": [port.pci or port.interface for port in path.tg_ports], **options}
    macs = dict.fromkeys(path.ports, _ANY_MAC)
    try:
        traffic = {**_any_traffic(test, path, dut == "external"), "frame": frame}
        if not test.runs_programs and (reason := GENERATORS[spec["type"]].obstacle(spec, parse_traffic(traffic))):
            return reason
    except TemplateError:
        raise
    except BenchError as error:
        return str(error)
    # A user's own blocks and tests are tried now, so that a mistake is found before any host is contacted.
    own = [use.block for use in test.blocks if not use.block.file.is_relative_to(SHIPPED)]
    if (own or not test.family.startswith(str(SHIPPED))) and KINDS[dut].role:
        if functional and (files := [block.template("functional") for block in own if "functional" in block.templates]):
            from ..functional.probes import Probes  # It imports scapy, which is slow.

            spec = functional_spec(test, path, macs)
            with blaming(" or ".join(map(str, files))):
                Probes(traffic, spec).make()
        for index in range(len(path.hops)):
            render_blocks(test, dut, path, index, macs, ANY_HOST)
    return None
