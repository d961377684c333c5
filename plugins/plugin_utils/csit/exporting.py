"""Our results as CSIT's test case files, of its model 1.5.1."""

from __future__ import annotations

import re
import statistics
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from ..plan.catalogue import Test
from ..results.result import Result
from ..results.status import LEFT_OUT, is_failure
from .conventions import has_csits_goals, is_in_packets
from .histograms import rescaled
from .names import DRIVER_PREFIXES, NIC_CODES, csit_nic

MODEL_VERSION = "1.5.1"
_TEST_TYPES = {"mrr": "mrr", "ndrpdr": "ndrpdr", "soak": "soak", "functional": "device"}
_DUT_TYPES = {"testpmd": "dpdk", "l3fwd": "dpdk", "loop": "none"}
# CSIT's folders, which its dashboard takes as a test's area. The first that matches a name counts.
_AREAS = {
    "nfv_density": r"\d(ch|pl|chain|pipe)-",
    "gso": "-2(tap|vhost)(-gso)?-iperf3",
    "vm_vhost": "vhost|virtio",
    "container_memif": "memif",
    "crypto": "ipsec|wireguard",
    "srv6": "srh|srv6",
    "lb": "loadbalancer",
    "ip6_tunnels": "^ethip6(lisp|vxlan|geneve)",
    "ip4_tunnels": "vxlan|lisp|geneve|gtpu|gre",
    "l2": "l2",
    "ip6": "ip6",
    "ip4": "",
}
Case = dict[str, Any]


def exported(results: Sequence[Result], tests: Mapping[str, Test]) -> Iterator[tuple[Path, Case]]:
    """Yield each file's place and content. A folder above `tests` is what CSIT would call one job."""
    duts: dict[str, int] = {}
    for result in results:  # A test that never started does not know its testbed's shape.
        duts[result["identity"]["testbed"]] = max(duts.get(result["identity"]["testbed"], 1), len(result["duts"]))
    for result in results:
        identity = result["identity"]
        if identity["method"] in _TEST_TYPES and result["status"] != LEFT_OUT:
            case = _case(result, duts[identity["testbed"]], tests.get(identity["test"]))
            job = [identity["testbed"], identity["dut"], identity.get("variant", ""), identity.get("tag", "")]
            job.append(str(identity["repeat"]))
            if identity["driver"] not in (*DRIVER_PREFIXES, "vfio-pci"):  # CSIT's names cannot tell these apart.
                job.insert(2, identity["driver"])
            *suite, name = case["test_id"].split(".")
            yield Path(_word("-".join(filter(None, job))), *suite, f"{name}.info.json"), case


def _word(text: str) -> str:
    return re.sub(r"[^\w-]", "_", text)[:200]


def _case(result: Result, duts: int, test: Test | None) -> Case:
    identity = result["identity"]
    method, dut_type = identity["method"], _DUT_TYPES.get(identity["dut"], identity["dut"] or "none")
    # DPDK's programs have only its own driver for ConnectX cards.
    driver = "mlx5" if (dut_type, identity["driver"]) == ("dpdk", "rdma") else identity["driver"]
    short = DRIVER_PREFIXES.get(driver, "") + identity["test"].lower()
    frame = identity["frame"] + "b" * identity["frame"].isdigit()
    cores = re.sub(r"^\d+t", "", identity["cores"])
    links = "1n1l-" if identity["dut"] == "loop" else "2n1l-" if duts == 1 else ""
    area = [] if dut_type == "dpdk" else [next(name for name, mark in _AREAS.items() if re.search(mark, short))]
    suite = f"{links}{NIC_CODES.get(identity['nic'], identity['nic'])}-{short}-{method}"
    parts = ["tests", "trex" if identity["dut"] == "loop" else dut_type, "device" if method == "functional" else "perf"]
    figures, doubt = _figures(result)
    started, ended = (datetime.fromisoformat(result[key]) for key in ("started", "ended"))
    tags = [method, frame, identity["cores"], cores, *(sorted(test.tags) if test else ())]
    return {
        "version": MODEL_VERSION,
        "test_id": ".".join(map(_word, [*parts, *area, suite, f"{frame}-{cores}-{short}-{method}"])),
        "test_name_long": f"{csit_nic(identity['nic'])}-{frame}-{identity['cores']}-{short}",
        "test_name_short": short.ljust(3, "_"),
        "test_type": _TEST_TYPES[method],
        "test_documentation": f"Measured by dataplane.bench on {identity['testbed']}.",
        "tags": [tag.upper() for tag in dict.fromkeys([*tags, "rehearsal" * result["rehearsal"]]) if tag],
        "hosts": list(result["environment"]) or [identity["testbed"]],
        "dut_type": dut_type,
        "dut_version": identity["build"].removeprefix("v") or "unknown",
        "tg_type": result.get("generator", {}).get("type") or "unknown",
        "tg_version": result.get("generator", {}).get("version") or "unknown",
        "start_time": f"{started:%Y-%m-%dT%H:%M:%S.%fZ}",
        "end_time": f"{ended:%Y-%m-%dT%H:%M:%S.%fZ}",
        "duration": max(0.0, (ended - started).total_seconds()),
        "passed": not doubt,
        "message": doubt,
        "result": figures,
        "telemetry": [],
    }


def _figures(result: Result) -> tuple[Case, str]:
    """CSIT's model cannot mark a figure as doubtful, so a test that has one is exported as failed, with the reason."""
    method, metrics = result["identity"]["method"], {each["name"]: each for each in result["metrics"]}
    wanted = {"ndrpdr": ("ndr", "pdr"), "functional": ()}.get(method, (method,))
    if is_failure(result) or any(each["limit"] not in (None, "max_load") for each in metrics.values()):
        return {"type": "unknown"}, result["message"] or result["status"]
    if not set(wanted) <= metrics.keys():
        return {"type": "unknown"}, "the search had goals other than NDR and PDR"
    if not has_csits_goals(result):
        return {"type": "unknown"}, "the search had other goals than CSIT's, which its model cannot record"
    if not wanted:
        return {"type": "unknown"}, ""
    main, bandwidth = metrics[wanted[0]], metrics.get(f"{wanted[0]}_bandwidth")
    bits = 1e9 * bandwidth["value"] / main["value"] if bandwidth and main["value"] else 0

    packets = metrics.get(f"{wanted[0]}_packets") if is_in_packets(result["identity"]["test"]) else None
    frames, unit = (packets["value"] / main["value"], "pps") if packets and main["value"] else (1, main["unit"])

    def rate(value: float) -> Case:
        both = {"rate": {"value": value * frames, "unit": unit}, "bandwidth": {"value": value * bits, "unit": "bps"}}
        return both if bits else {"rate": both["rate"]}

    if method == "mrr":
        rates = [trial["forwarded"] / trial["actual_s"] for trial in result["trials"]] or [main["value"]]
        lists = {"rate": _list(rates, frames, unit), "bandwidth": _list(rates, bits, "bps")}
        return {"type": "mrr", "receive_rate": lists if bits else {"rate": lists["rate"]}}, ""
    if method == "soak":
        mean, stdev = main["value"], main["stdev"] or 0
        return {"type": "soak", "critical_rate": {"lower": rate(max(0, mean - stdev)), "upper": rate(mean + stdev)}}, ""
    figures: Case = {"type": "ndrpdr", **_latency(result.get("latency", []))}
    for name in wanted:
        upper = result["goals"][name]["upper_pps"]
        figures[name] = {"lower": rate(metrics[name]["value"]), **({"upper": rate(upper)} if upper else {})}
    return figures, ""


def _list(rates: list[float], factor: float, unit: str) -> Case:
    """CSIT's deviation is that of the population."""
    rates = [each * factor for each in rates]
    return {"values": rates, "avg": statistics.fmean(rates), "stdev": statistics.pstdev(rates), "unit": unit}


def _latency(rows: list[dict[str, Any]]) -> Case:
    """The model wants all four loads of a direction, or none."""
    found: Case = {}
    for direction, name in enumerate(("latency_forward", "latency_reverse")):
        loads = {
            f"pdr_{row['percent']:g}": {
                "min": round(row["us"]["min"]),
                "avg": round(row["us"]["mean"]),
                "max": max(1, round(row["us"]["max"])),
                "hdrh": rescaled(row["histogram"], 1e-3),
                "unit": "us",
            }
            for row in rows
            if row["direction"] == direction and row["percent"] in (0, 10, 50, 90) and row["histogram"]
            if row["us"]["mean"] is not None
        }
        if len(loads) == 4:
            found[name] = loads
    return found
