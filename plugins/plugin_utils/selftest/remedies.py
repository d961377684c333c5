"""What to do about each finding of the selftest."""

from __future__ import annotations

from ..results.identity import Result
from ..results.status import PARTIAL

LOOP = "cable two more ports of the TG to each other, and give them one link name in the inventory"
OVERLOADED_LOOP = (
    "to measure a faster DUT, give the TG a faster card or PCIe slot."
    " If only a few frames are lost, look for CRC errors with ethtool -S"
)
LOSSY_LOOP = "try another cable or transceiver, and look for CRC errors with ethtool -S"
MAX_LOAD = "take max_load_pps out of benchmark_options, to see whether it can fill its ports"
BYTE_COUNTS = "use a generator that counts bytes, such as TRex, or have your command print its byte counts"
CORES = "run the whole job on a DUT that has two cores to spare. An external box sets its own cores"
WORKERS = "compare the rates on one core and on several yourself, or use the DUT vpp"
IDLE_WORKER = "to measure on several cores, use a card and driver that spread frames over their queues (RSS)"
NO_GAIN = (
    "check that the workers' CPUs are isolated and on the card's NUMA node, with playbooks/provision.yml --check."
    " If they are, the card or its PCIe slot is the limit"
)
WHOLE_JOB = "run the whole job, without benchmark_tests or benchmark_methods"
LEFT_OUT = "change what this names, or do without such tests on this testbed"
LATENCY_LEFT_OUT = "add --software to trex_arguments, or give the TG another card. Throughput is measured anyway"
NO_LATENCY = "use a generator that measures it on these cards, such as TRex, and leave the option latency on"
LATENCY = "if the card's filter misses the timed frames, add --software to trex_arguments"
SLOW_PATH = "look for deep queues, or for another program on the CPUs of the DUT or the TG"

_JUMBO = "raise the MTU of every switch and box on the path to over 9000, or leave out 9000 B tests"
_BY_KIND_OF_FAILURE = {
    "dead_path": "check each cable against the inventory's link names, and the VLANs of any switch between",
    "frame_size": "look for a box that cuts or pads frames, and for this card among TRex's bugs in docs/trex.md",
    "wrong_port": "look for a loop or a mirror on the path, and check the cables against the inventory",
    "wrong_address": "check the neighbours' MAC addresses on the box, and mac and gateway_mac in the inventory",
    "duplicates": "find the other sender: turn LLDP, spanning tree and mirroring off on the test links",
    "steady_loss": "replace the cable or transceiver of that direction, and look for a filter on the path",
    "invalid_trials": "turn flow control and LLDP off at both ends of each cable, and keep other programs off the TG",
    "broke": "read the DUT's log and dmesg from that time",
    "no_throughput": "look for another program on the DUT's CPUs, and for CRC errors with ethtool -S",
}
_OTHERWISE = "do what this message says. If it names no cause, attach selftest.json to a bug report"


def for_failure(result: Result) -> str:
    if result["status"] == PARTIAL and result.get("latency_error"):
        return LATENCY
    kind = (result.get("failure") or {}).get("kind")
    if kind == "dead_path" and result["identity"]["frame"] == "9000":
        return f"if smaller frames pass, {_JUMBO}"
    return _BY_KIND_OF_FAILURE.get(str(kind), _OTHERWISE)


def for_slow_generator(result: Result) -> str:
    generator = result["generator"]["type"]
    if generator == "builtin":
        return "the builtin generator has one core, so use TRex for a faster DUT"
    if generator == "command":
        return "give your generator more cores"
    return f"raise {generator}_cores, and isolate that many cores on the NUMA node of the TG's card"
