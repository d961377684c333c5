"""A user's own TRex stream profile, in TRex's form or in CSIT's."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from ..errors import BenchError
from ..host.cards import WIRE_OVERHEAD_BYTES

CSIT_IMIX = "IMIX_v4_1"
CSIT_ONE_WAY = "-udir"


@dataclass(frozen=True)
class ProfileLoad:
    """What one direction of a profile sends at the rates that the profile states."""

    pps: float
    frame_bytes: float  # The mean, with the FCS.


def load_profile(api: ModuleType, path: str, *, frame: str, ports: list[int], one_way: bool) -> list[list[Any]]:
    """Return the streams of each direction that sends."""
    if not Path(path).is_file():
        raise BenchError(f"the traffic profile {path} is not a file on the TG")
    try:
        directions = [_streams(api, path, direction=index, port_id=port) for index, port in enumerate(ports)]
    except api.STLError as error:
        if "KeyError: 'framesize'" not in error.brief():
            raise
        directions = _csit_directions(api, path, frame)
    if not directions[0]:
        raise BenchError(f"the traffic profile {path} has no stream for the first direction")
    return directions[:1] if one_way or not directions[1] else directions


def profile_load(streams: list[Any], link_gbps: float) -> ProfileLoad:
    rates = [_pps(stream, link_gbps) for stream in streams]
    total_bytes = sum(pps * stream.get_pkt_len() for pps, stream in zip(rates, streams))
    return ProfileLoad(pps=sum(rates), frame_bytes=total_bytes / sum(rates))


def ceiling_pps(loads: list[ProfileLoad], link_gbps: float) -> float:
    """Return the sum of the directions' rates at which the busiest of them fills its link."""
    busiest_bps = max(8 * load.pps * (load.frame_bytes + WIRE_OVERHEAD_BYTES) for load in loads)
    return sum(load.pps for load in loads) * link_gbps * 1e9 / busiest_bps


def _streams(api: ModuleType, path: str, **arguments: Any) -> list[Any]:
    # Without `tunables`, the client would also turn the arguments into a command line, which a profile may refuse.
    profile = api.STLProfile.load(path, tunables=[], **arguments)
    if profile is None:
        raise BenchError(f"the traffic profile {path} exited while it was read; give its tunables default values")
    return list(profile.get_streams())


def _csit_directions(api: ModuleType, path: str, frame: str) -> list[list[Any]]:
    """CSIT's profiles take the frame size, and return one list: each direction's load, and then latency streams."""
    streams = _streams(api, path, framesize=CSIT_IMIX if frame == "imix" else int(frame), rate="1pps")
    load = [stream for stream in streams if stream.to_json()["flow_stats"].get("rule_type") != "latency"]
    half = (len(load) + 1) // 2
    # A profile for one direction has a placeholder for the other.
    return [load[:half], [] if Path(path).stem.endswith(CSIT_ONE_WAY) else load[half:]]


def _pps(stream: Any, link_gbps: float) -> float:
    rate, frame_bytes = stream.to_json()["mode"]["rate"], stream.get_pkt_len()
    wire_bits = 8 * (frame_bytes + WIRE_OVERHEAD_BYTES)
    pps_a_unit = {
        "pps": 1.0,
        "bps_L2": 1 / (8 * frame_bytes),
        "bps_L1": 1 / wire_bits,
        "percentage": link_gbps * 1e9 / 100 / wire_bits,
    }
    return float(rate["value"]) * pps_a_unit[rate["type"]]
