"""One test's result, as `result.schema.json` defines it."""

from __future__ import annotations

from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

from hdrh.histogram import HdrHistogram

from ...module_utils.host.cards import WIRE_OVERHEAD_BYTES
from .identity import Identity as Identity
from .identity import Result as Result
from .status import FAILED, PARTIAL, PASSED, status_of

FORMAT = 2
THROUGHPUT_UNIT = "pps"

# Why a figure is not simply the DUT's throughput.
LIMITS = {
    "generator": "the generator was the limit, so the DUT can do at least this",
    "max_load": "no loss at the maximum load, so the DUT can do at least this",
    "min_load": "no throughput, as there was too much loss even at the minimum load",
    "timeout": "the search ran out of time before its bounds were close",
}
_KEPT = (
    "trials",
    "other_trials",
    "generator",
    "min_load_pps",
    "max_load_pps",
    "goals",
    "estimates",
    "checks",
    "frame_proof",
    "failure",
    "latency_error",
    "notes",
)


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def new_result(identity: Identity, started: str, rehearsal: bool = False) -> Result:
    empty: Result = {"metrics": [], "trials": [], "other_trials": [], "duts": {}, "environment": {}}
    head = {"format": FORMAT, "identity": asdict(identity), "rehearsal": rehearsal, "started": started, "ended": now()}
    return {**head, "status": PASSED, "message": "", **empty}


def failed(result: Result, message: str) -> Result:
    """A failed test keeps its trials, and gives no figure that could be mistaken for a result."""
    return {**result, "status": FAILED, "message": message, "metrics": []}


def _metric(
    name: str, value: float | None, unit: str, stdev: float | None = None, limit: str | None = None, **labels: object
) -> Result:
    return {
        "name": name,
        "value": value,
        "stdev": stdev,
        "unit": unit,
        "labels": {k: str(v) for k, v in labels.items()},
        "limit": limit,
    }


def with_measurement(
    result: Result, measured: dict[str, Any], traffic: dict[str, Any], frame_bytes: float | None
) -> Result:
    """Add what a measuring module returned."""
    proof = measured.get("frame_proof") or {}
    identity = {
        **result["identity"],
        "parameters": {**result["identity"]["parameters"], **measured.get("parameters", {})},
    }
    if traffic.get("profile") and proof.get("frame"):  # A profile has its own sizes, whatever the plan called it.
        identity |= {"frame": proof["frame"], "planned_frame": identity["frame"]}
    result = {
        **result,
        **{key: measured[key] for key in _KEPT if key in measured},
        "identity": identity,
        "traffic": traffic,
    }
    frame_bytes = _bytes_on_the_wire(traffic, planned=frame_bytes, seen=proof.get("frame_bytes"))
    if measured.get("failed"):
        return failed(result, measured["msg"])
    if measured["method"] == "functional":
        return {**result, "message": f"{len(measured.get('checks', ()))} checks passed"}
    metrics = list(measured.get("figures") or _rates(measured))
    status, message = status_of(*(metric["limit"] for metric in metrics)), _limits_text(metrics)
    if status == FAILED:
        return failed(result, message)
    if latency_error := measured.get("latency_error"):
        status, message = PARTIAL, joined(f"latency could not be measured: {latency_error}", message)
    rates = [] if "figures" in measured else list(metrics)
    if each := measured.get("frames_a_transaction"):
        metrics = [{**rate, "unit": "cps"} for rate in rates]
        rates = [_scaled(rate, rate["name"], each, THROUGHPUT_UNIT) for rate in rates]
        metrics += [{**rate, "name": f"{rate['name']}_packets"} for rate in rates]
    for rate in rates if frame_bytes else ():
        to_gbps = 8 * ((frame_bytes or 0) + WIRE_OVERHEAD_BYTES) / 1e9
        metrics.append(_scaled(rate, f"{rate['name']}_bandwidth", to_gbps, "Gbps"))
    for row in measured.get("latency", ()):
        labels: dict[str, Any] = {"load": f"{row['percent']:g}%", "direction": row["direction"]}
        metrics += [_metric(f"latency_{name}", value, "us", **labels) for name, value in row["us"].items()]
    return {
        **result,
        "metrics": metrics,
        "latency": [{**row, "histogram": _hdr(row["histogram"])} for row in measured.get("latency", ())],
        "status": status,
        "message": joined(message, *measured.get("notes", ())),
    }


def _bytes_on_the_wire(traffic: dict[str, Any], planned: float | None, seen: float | None) -> float | None:
    """The plan knows of a tag that a VF's port adds out of the generator's sight, but nothing of a profile's sizes."""
    if traffic.get("profile"):
        return seen
    return max(filter(None, (planned, seen)), default=None)


def joined(*messages: str) -> str:
    return "; ".join(filter(None, messages))


def _limits_text(metrics: list[Result]) -> str:
    names: dict[str, list[str]] = {}
    for metric in metrics:
        if metric["limit"]:
            names.setdefault(metric["limit"], []).append(metric["name"].upper())
    return joined(*(f"{', '.join(each)}: {LIMITS[limit]}" for limit, each in names.items()))


def _scaled(rate: Result, name: str, factor: float, unit: str) -> Result:
    value, stdev = (None if figure is None else figure * factor for figure in (rate["value"], rate["stdev"]))
    return _metric(name, value, unit, stdev, rate["limit"])


def _rates(measured: dict[str, Any]) -> list[Result]:
    if measured["method"] == "ndrpdr":
        return [
            _metric(name, goal["throughput_pps"], THROUGHPUT_UNIT, limit=goal["limit"])
            for name, goal in measured["goals"].items()
        ]
    if measured["limit"] == "min_load":  # The true figure is somewhere below the range.
        return [_metric(measured["method"], None, THROUGHPUT_UNIT, limit="min_load")]
    value = measured["mean_pps" if measured["method"] == "mrr" else "critical_load_pps"]
    return [_metric(measured["method"], value, THROUGHPUT_UNIT, measured["stdev_pps"], measured["limit"])]


def _hdr(buckets: list[list[float]]) -> str | None:
    """Encode as HdrHistogram's tools read it, in nanoseconds."""
    if not buckets:
        return None
    histogram = HdrHistogram(1, 100 * 10**9, 3)
    for value_us, count in buckets:
        histogram.record_value(round(value_us * 1000), count)
    return str(histogram.encode().decode())


def dut_record(spec: dict[str, Any], seen: dict[str, Any], proofs: list[dict[str, Any]]) -> dict[str, Any]:
    """Return what a result holds of one DUT: its configuration, and what it showed of itself."""
    files = {"startup.conf": spec["startup"]["file"]} if "file" in spec["startup"] else {}
    shown = ("build", "layout", "ports", "workers", "details", "configure_s", "functions_start_s")
    return {
        "startup": {key: value for key, value in spec["startup"].items() if key != "file"},
        "config": {**files, **spec["config"]},
        "proofs": proofs,
        **{key: seen[key] for key in shown if key in seen},
    }


def with_runtime(
    result: Result, host: str, spec: dict[str, Any], seen: dict[str, Any], proofs: list[dict[str, Any]]
) -> Result:
    """Add one DUT's record, and the metrics that it gave."""
    record = dut_record(spec, seen, proofs)
    metrics = [
        _metric(name, value, name.partition("_")[0], host=host) for name, value in seen.get("metrics", {}).items()
    ]
    return {**result, "duts": {**result["duts"], host: record}, "metrics": result["metrics"] + metrics}
