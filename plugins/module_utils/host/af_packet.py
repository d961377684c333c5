"""DPDK's af_packet device, as TRex and testpmd take it."""

from __future__ import annotations


def af_packet_device(index: int, interface: str, mtu: int, queues: int = 1) -> str:
    # The driver assumes that frames fill their block exactly, and a frame must fit one of TRex's buffers.
    frame = 9216 if mtu > 1900 else 2048
    ring = f"blocksz={4 * frame},framesz={frame},framecnt=4096"
    return f"--vdev=net_af_packet{index},iface={interface},qpairs={queues},qdisc_bypass=0,{ring}"
