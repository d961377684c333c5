"""Traffic as TRex streams."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from types import ModuleType
from typing import Any

from .frames import FRAMES_A_TUNNEL, Field, Frames
from .traffic import FCS_BYTES, UDP, Direction, Span

LATENCY_PAYLOAD_BYTES = 16
SHORTEST_FRAME_BYTES = 60
_SRC_MAC_FLAG, _DST_MAC_FLAGS = 0b001, 0b110


def load_streams(api: ModuleType, frames: Frames) -> list[Any]:
    """Return a stream for each frame size, at rates in the proportions of the mix."""
    shares = Counter(frames.lengths)
    return [
        api.STLStream(
            packet=api.STLPktBuilder(pkt_buffer=frames.first_frame(length), vm=_field_engine(api, frames)),
            mode=api.STLTXCont(pps=share),
            isg=0.1 * index,
            mac_src_override_by_pkt=True,
            mac_dst_override_mode=api.STLStreamDstMAC_PKT,
        )
        for index, (length, share) in enumerate(shares.items())
    ]


def single_streams(api: ModuleType, frames: Sequence[bytes]) -> list[Any]:
    """Send each frame once, in order. The client's own `push_packets` would replace their MAC addresses."""
    return [
        api.STLStream(
            packet=api.STLPktBuilder(pkt_buffer=frame),
            mode=api.STLTXSingleBurst(total_pkts=1),
            isg=100.0 * index,
            mac_src_override_by_pkt=True,
            mac_dst_override_mode=api.STLStreamDstMAC_PKT,
        )
        for index, frame in enumerate(frames)
    ]


def idle_stream(api: ModuleType) -> Any:
    """Return a stream that runs on every core and sends nothing. TRex would end a dummy stream at once."""
    packet = api.STLPktBuilder(pkt_buffer=bytes(SHORTEST_FRAME_BYTES))
    return api.STLStream(packet=packet, mode=api.STLTXCont(pps=1), start_paused=True)


def latency_frame(direction: Direction, size: int, src_mac: Span, dst_mac: Span) -> bytes:
    """Return the first flow's frame, made longer if it has no room for TRex's timestamp."""
    least = direction.header_bytes + LATENCY_PAYLOAD_BYTES + FCS_BYTES
    return Frames(direction, (max(size, least),), src_mac, dst_mac).first_frame()


def latency_stream(api: ModuleType, frame: bytes, *, like: Any, group: int, pps: float) -> Any:
    """Its MAC addresses come from the frame or from the port, as those of the stream `like` do."""
    flags = like.to_json()["flags"]
    return api.STLStream(
        packet=api.STLPktBuilder(pkt_buffer=frame),
        mode=api.STLTXCont(pps=pps),
        flow_stats=api.STLFlowLatencyStats(pg_id=group),
        mac_src_override_by_pkt=bool(flags & _SRC_MAC_FLAG),
        mac_dst_override_mode=(flags & _DST_MAC_FLAGS) >> 1,
    )


def varies_in_size(stream: Any) -> bool:
    return any(step["type"] == "trim_pkt_size" for step in stream.to_json()["vm"].get("instructions", ()))


def field_engine_obstacle(direction: Direction) -> str | None:
    """Say why TRex cannot step through this direction's flows, if it cannot."""
    covered = (direction.src_ip, direction.dst_ip, direction.src_port, direction.dst_port)
    if direction.version == 6 and direction.protocol == UDP and any(span.count > 1 for span in covered):
        return "TRex cannot correct UDP checksums over IPv6 on every NIC; use one flow, or another protocol"
    return None


def _field_engine(api: ModuleType, frames: Frames) -> Any:
    fields = {field.name: field for field in frames.fields}
    program = []
    for end in ("src", "dst"):
        if f"{end}_ip" in fields and f"{end}_port" in fields and not frames.direction.random:
            # A tuple steps its port when its address wraps.
            ip, port = fields.pop(f"{end}_ip"), fields.pop(f"{end}_port")
            limits = {"ip_min": ip.first, "ip_max": ip.first + ip.count - 1, "limit_flows": ip.count * port.count}
            program += [
                api.STLVmTupleGen(name=end, port_min=port.first, port_max=port.first + port.count - 1, **limits),
                api.STLVmWrFlowVar(fv_name=f"{end}.ip", pkt_offset=ip.offset),
                api.STLVmWrFlowVar(fv_name=f"{end}.port", pkt_offset=port.offset),
            ]
    program += [instruction for field in fields.values() for instruction in _instructions(api, field)]
    if program and frames.direction.version == 4:
        program.append(api.STLVmFixIpv4(offset=frames.l3_offset))
    return api.STLScVmRaw(program) if program else None


def _instructions(api: ModuleType, field: Field) -> list[Any]:
    name, end = field.name, field.first + field.count
    if field.every == FRAMES_A_TUNNEL:  # A counter without its low byte.
        mask = {"pkt_cast_size": field.width, "mask": 256**field.width - 1, "shift": -8}
        return [
            api.STLVmFlowVar(name=name, min_value=field.first << 8, max_value=(end << 8) - 1, size=4, op="inc"),
            api.STLVmWrMaskFlowVar(fv_name=name, pkt_offset=field.offset, **mask),
        ]
    limits = {"name": name, "min_value": field.first, "max_value": end - 1, "size": field.width}
    return [
        api.STLVmFlowVarRepeatableRandom(**limits, seed=field.offset, limit=2**24 - 1)
        if field.random
        else api.STLVmFlowVar(**limits, op="inc"),
        api.STLVmWrFlowVar(fv_name=name, pkt_offset=field.offset),
    ]
