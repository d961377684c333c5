"""CSIT's test case files as runs of ours."""

from __future__ import annotations

import gzip
import json
import math
import re
import statistics
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from ...module_utils.errors import BenchError
from ...module_utils.measure.programs import figure
from ...module_utils.search.histogram import Histogram
from ...module_utils.search.latency import summary
from ..results.result import Identity, Result, failed, new_result, with_measurement
from .conventions import csit_parameters, frames_a_transaction, is_in_packets
from .histograms import buckets
from .names import DRIVER_PREFIXES, our_nic

MAX_BYTES = 32 << 20
_DAMAGE = (OSError, EOFError, zlib.error, ValueError, TypeError, AttributeError, IndexError)
_NAME = re.compile(r"(?P<nic>[^-]+)-(?P<frame>\d+k?b|imix)-(?P<cores>(?:\d+t)?\d+c)?-(?P<test>.+)")
Case = Mapping[str, Any]
Namer = Callable[[list[str], int], str]
"""Given the hosts of a test and its number of nodes, name the testbed."""


def imported(source: Path, testbed_of: Namer) -> tuple[list[list[Result]], Counter[str]]:
    """Return a run for each of CSIT's jobs under a folder, and how many files were left out for each reason."""
    files = [source] if source.is_file() else sorted([*source.rglob("*.info.json"), *source.rglob("*.info.json.gz")])
    if not files:
        raise BenchError(f"{source} holds no *.info.json or *.info.json.gz, in which CSIT keeps its results")
    runs: dict[tuple[str, str], list[Result]] = defaultdict(list)
    repeats, left_out, seen = Counter[str](), Counter[str](), set()
    for file in files:
        try:
            case = _load(file)
            if "test_id" not in case:  # A suite's set-up or teardown.
                continue
            if case["test_type"] not in ("mrr", "ndrpdr", "soak"):
                left_out[f"tests of type {case['test_type']}"] += 1
                continue
            if not (name := _NAME.fullmatch(case["test_name_long"].lower())):
                left_out["tests whose names are not NIC-FRAME-CORES-TEST"] += 1
                continue
            result = _result(case, name, testbed_of)
        except KeyError as error:
            raise BenchError(f"{file} is not a CSIT result: it has no {error}") from None
        except _DAMAGE as error:
            raise BenchError(f"{file} is not a CSIT result: {error}") from None
        if (instance := (case["test_id"], result["started"], result["identity"]["testbed"])) in seen:
            continue  # It is there both packed and unpacked.
        seen.add(instance)
        job = (str(file).rpartition("/tests/")[0], result["identity"]["testbed"])
        repeats[key := f"{job} {case['test_id']}"] += 1
        result["identity"]["repeat"] = repeats[key]
        runs[job].append(result)
    return list(runs.values()), left_out


def _load(file: Path) -> Case:
    with gzip.open(file) if file.suffix == ".gz" else file.open("rb") as stream:
        if len(data := stream.read(MAX_BYTES + 1)) > MAX_BYTES:
            raise ValueError("it has over 32 MB")
    if not isinstance(case := json.loads(data), dict) or not case.keys() & {"test_id", "suite_id"}:
        raise KeyError("test_id")
    return case


def _result(case: Case, name: re.Match[str], testbed_of: Namer) -> Result:
    method, generator = case["test_type"], {"type": case["tg_type"].lower(), "version": case["tg_version"]}
    if "iperf3" in name["test"]:  # CSIT files these under MRR, though they measure goodput.
        method = "bps"
    driver = next((driver for driver, prefix in DRIVER_PREFIXES.items() if name["test"].startswith(prefix)), "vfio-pci")
    test, dut = name["test"].removeprefix(DRIVER_PREFIXES.get(driver, "")), case["dut_type"].lower()
    if dut == "dpdk":
        dut, driver = "l3fwd" if "l3fwd" in test else "testpmd", driver.replace("mlx5", "rdma")
    nodes = int(links[1]) if (links := re.search(r"\.(\d)n\dl-", case["test_id"])) else 3
    if nodes == 1:
        dut, driver = "loop", "none"
    build = re.sub(r"^(?=\d)", "v" * (dut == "vpp"), case["dut_version"])
    testbed = testbed_of(sorted(map(str, case["hosts"])), nodes)
    parameters = {"generator": generator["type"], **csit_parameters(method)}
    identity = Identity(
        testbed=testbed,
        dut=dut,
        build=build,
        nic=our_nic(name["nic"]),
        driver=driver,
        test=test,
        frame=name["frame"].replace("kb", "000").removesuffix("b"),
        cores=name["cores"] or "",
        method=method,
        parameters=parameters,
    )
    result = new_result(identity, _time(case["start_time"]), "REHEARSAL" in case["tags"])
    result |= {"ended": _time(case["end_time"]), "generator": generator}
    result["imported"] = {"from": "CSIT", "test_id": case["test_id"], "hosts": case["hosts"]}
    if not isinstance(case["passed"], bool):
        raise ValueError("its passed is neither true nor false")
    if not case["passed"] or case["result"]["type"] != case["test_type"]:
        return failed(result, str(case["message"]) or "CSIT recorded no figure")
    if method == "bps":
        return with_measurement(result, _goodput(case["result"]["receive_rate"]["rate"]["values"]), {}, None)
    frames = frames_a_transaction(test) if is_in_packets(test) else 0
    measured, sample = _measured(method, case["result"], frames or 1)
    value = "avg" if method == "mrr" else "value"
    rate, unit = _rate(sample["rate"][value]), sample["rate"]["unit"]
    # CSIT counts the widest link's bits, which need not be the TG's.
    frame_bytes = _rate(sample["bandwidth"][value]) / rate / 8 - 20 if "bandwidth" in sample and rate else None
    result = with_measurement(result, {"method": method, "frames_a_transaction": frames, **measured}, {}, frame_bytes)
    result["metrics"] = [{**each, "unit": unit} if each["unit"] == "pps" else each for each in result["metrics"]]
    return result


def _goodput(rates_bps: list[Any]) -> dict[str, Any]:
    gbps = [_rate(value) / 1e9 for value in rates_bps]
    return {"method": "bps", "figures": [figure("goodput", gbps, "Gbps")], "parameters": {"trial_count": len(gbps)}}


def _measured(method: str, figures: Case, frames: int) -> tuple[dict[str, Any], Case]:
    """Return what our module for the method would have, in units of so many frames, and one rate as CSIT gives it."""
    if method == "mrr":
        rates = [_rate(value) / frames for value in figures["receive_rate"]["rate"]["values"]]
        stdev = statistics.stdev(rates) if len(rates) > 1 else 0.0
        measured = {"mean_pps": statistics.fmean(rates), "stdev_pps": stdev, "limit": None}
        return {**measured, "parameters": {"trial_count": len(rates)}}, figures["receive_rate"]
    if method == "soak":
        lower, upper = _bounds(figures["critical_rate"], frames)
        measured = {"critical_load_pps": (lower + (upper or lower)) / 2, "stdev_pps": ((upper or lower) - lower) / 2}
        return {**measured, "limit": None}, figures["critical_rate"]["lower"]
    goals = {}
    for name in ("ndr", "pdr"):
        lower, upper = _bounds(figures[name], frames)
        goals[name] = {"lower_pps": lower, "upper_pps": upper, "throughput_pps": lower, "regular": bool(upper)}
        goals[name] |= {"limit": None if upper else "max_load"}
    latency = [
        _latency(float(load.removeprefix("pdr_")), direction, numbers)
        for load in ("pdr_0", "pdr_10", "pdr_50", "pdr_90")
        for direction, way in enumerate(("latency_forward", "latency_reverse"))
        if (numbers := figures.get(way, {}).get(load))
    ]
    return {"goals": goals, "latency": latency}, figures["ndr"]["lower"]


def _bounds(bounds: Case, frames: int) -> tuple[float, Any]:
    found = {side: _rate(bounds[side]["rate"]["value"]) / frames for side in ("lower", "upper") if side in bounds}
    return found["lower"], found.get("upper")


def _latency(percent: float, direction: int, numbers: Case) -> dict[str, Any]:
    found = tuple((float(value), count) for value, count in buckets(numbers["hdrh"])) if numbers["hdrh"] else ()
    row = summary(Histogram(found, sum(count for _, count in found)))
    row["us"] |= {"min": _rate(numbers["min"]), "mean": _rate(numbers["avg"]), "max": _rate(numbers["max"])}
    return {"percent": percent, "direction": direction, "load_pps": None, "stream_pps": None, **row}


def _rate(value: Any) -> float:
    if not 0 <= (number := float(value)) < math.inf:
        raise ValueError(f"{value} is no measured figure")
    return number


def _time(text: str) -> str:
    moment = datetime.fromisoformat(text)
    return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC).isoformat(timespec="milliseconds")
