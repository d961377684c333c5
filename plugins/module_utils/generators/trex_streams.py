"""Traffic as TRex streams."""

from __future__ import annotations

from collections import Counter
from types import ModuleType
from typing import Any

from ..errors import BenchError
from .frames import Frames
from .traffic import UDP

LATENCY_PAYLOAD_BYTES = 16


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


def latency_stream(api: ModuleType, frames: Frames, group: int, pps: float) -> Any:
    frame = frames.first_frame()
    if len(frame) - frames.header_bytes < LATENCY_PAYLOAD_BYTES:
        raise BenchError(f"TRex needs {LATENCY_PAYLOAD_BYTES} bytes of payload to measure latency; use a larger frame")
    return api.STLStream(
        packet=api.STLPktBuilder(pkt_buffer=frame),
        mode=api.STLTXCont(pps=pps),
        flow_stats=api.STLFlowLatencyStats(pg_id=group),
        mac_src_override_by_pkt=True,
        mac_dst_override_mode=api.STLStreamDstMAC_PKT,
    )


def _field_engine(api: ModuleType, frames: Frames) -> Any:
    fields = {field.name: field for field in frames.fields}
    if fields and frames.direction.version == 6 and frames.direction.protocol == UDP:
        raise BenchError("TRex cannot correct UDP checksums over IPv6 on every NIC; use one flow, or another protocol")
    program = []
    for end in ("src", "dst"):
        if f"{end}_ip" in fields and f"{end}_port" in fields:
            # A tuple steps its port when its address wraps.
            ip, port = fields.pop(f"{end}_ip"), fields.pop(f"{end}_port")
            limits = {"ip_min": ip.first, "ip_max": ip.first + ip.count - 1, "limit_flows": ip.count * port.count}
            program += [
                api.STLVmTupleGen(name=end, port_min=port.first, port_max=port.first + port.count - 1, **limits),
                api.STLVmWrFlowVar(fv_name=f"{end}.ip", pkt_offset=ip.offset),
                api.STLVmWrFlowVar(fv_name=f"{end}.port", pkt_offset=port.offset),
            ]
    for name, field in fields.items():
        last = field.first + field.count - 1
        program += [
            api.STLVmFlowVar(name=name, min_value=field.first, max_value=last, size=field.width, op="inc"),
            api.STLVmWrFlowVar(fv_name=name, pkt_offset=field.offset),
        ]
    if program and frames.direction.version == 4:
        program.append(api.STLVmFixIpv4(offset=frames.l3_offset))
    return api.STLScVmRaw(program) if program else None
