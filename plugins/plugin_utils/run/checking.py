"""The method `functional`: frames are made and judged here, and the TG only sends and captures them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from typing import Any

from ..plan.fit import Fitted

ATTEMPTS = 3  # A link or a tunnel may come up late.


def check_frames(fitted: Fitted, exchange: Callable[[dict[str, Any]], dict[str, Any]]) -> dict[str, Any]:
    # Importing scapy takes most of a second, which other methods should not pay.
    from scapy.layers.l2 import Ether

    from ..functional.probes import Probes

    for attempt in range(ATTEMPTS):
        probes = Probes(fitted.arguments["traffic"], fitted.functional).make()
        frames = [{"port": probe.port, "frame": bytes(probe.frame).hex()} for probe in probes if probe.frame]
        listen_s = max([0.2 * 3**attempt, *(probe.wait_s for probe in probes)])
        measured = exchange({"listen_s": listen_s, **fitted.arguments, "frames": frames})
        if measured.get("failed"):
            return measured
        captured = [(each["port"], Ether(bytes.fromhex(each["frame"]))) for each in measured["captured"]]
        faults = [probe.fault(captured) for probe in probes]
        # Only silence earns another try. A wrong frame is wrong.
        if not any(faults) or any(
            fault and probe.marker and fault != "nothing came" for probe, fault in zip(probes, faults, strict=True)
        ):
            break
    passed = Counter(probe.port for probe, fault in zip(probes, faults, strict=True) if probe.forwarded and not fault)
    measured |= {"forwarded": passed.total(), "each_way": min(passed.values(), default=0)}
    measured["checks"] = [{"what": probe.what, "fault": fault} for probe, fault in zip(probes, faults, strict=True)]
    if failures := dict.fromkeys(f"{c['what']}: {c['fault']}" for c in measured["checks"] if c["fault"]):
        return {**measured, "failed": True, "msg": "A check failed; " + "; ".join(failures)}
    return measured
