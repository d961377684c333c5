"""The module `calibrate`: core jitter from oslat, bandwidth from stress-ng's STREAM, latency from lmbench."""

from __future__ import annotations

import json
import re
import shutil
import tempfile
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from ..errors import BenchError
from ..host.cores import Core, cpus_of, housekeeping_cores, list_text, whole_cores
from ..host.cpu_facts import cpu_facts, numa_facts
from ..host.shell import read, run
from ..values import integer
from .calibration import FILE, conditions, stored_calibration
from .change import replace_file
from .converge import refuse_if_busy
from .state import ROOT

Row = dict[str, Any]
GAP_US = 10  # At 10 Gbps, 149 small frames arrive in this time.


def calibrate(params: dict[str, Any], check_mode: bool) -> dict[str, Any]:
    options = {
        "jitter_s": integer(params["jitter_s"], "jitter_s", "s", low=1, high=86400),
        "bandwidth_s": integer(params["bandwidth_s"], "bandwidth_s", "s", low=5, high=3600),
        "latency_mb": integer(params["latency_mb"], "latency_mb", high=16384),
    }
    lmbench = next(ROOT.glob("usr/lib/lmbench/bin/*/lat_mem_rd"), None) or shutil.which("lat_mem_rd")
    basis = {"options": options, "lmbench": bool(lmbench)}
    stored = stored_calibration()
    if stored and not stored["stale"] and basis.items() <= stored.items() and not params["force"]:
        return {"calibration": stored}
    diff = {"before": f"measured {stored['measured']}\n" if stored else "", "after": "measured now\n"}
    if check_mode:
        return {"changed": True, "diff": diff, "calibration": stored}

    refuse_if_busy()
    cpu = cpu_facts(ROOT)
    every = whole_cores(cpu["threads"])
    system = housekeeping_cores(every)
    workers = whole_cores(cpu["threads"], cpu["isolated"]) or [core for core in every if core not in system] or every
    rows = _jitter(workers, system[0].cpus[0], options["jitter_s"])
    with_memory = [node["id"] for node in numa_facts(ROOT) if node["memory_mb"]]
    for node, core in sorted({core.numa: core for core in reversed(workers)}.items()):
        for memory in near_and_far(node, with_memory):
            # numactl would refuse an isolated CPU.
            pinned = ["taskset", "-c", str(core.cpus[0]), "numactl", f"--membind={memory}"]
            where = f"node {node} to its own memory" if memory == node else f"node {node} to node {memory}'s memory"
            rows += _bandwidth(pinned, where, options["bandwidth_s"])
            rows += _latency([*pinned, str(lmbench)], core, memory, where, options["latency_mb"]) if lmbench else []
    if not lmbench:
        rows.append(_row("Memory latency", "install lmbench to measure it", None, "ns", "lat_mem_rd"))
    measured = f"{datetime.now(timezone.utc):%Y-%m-%d %H:%M} UTC"
    replace_file(FILE, json.dumps({**basis, "measured": measured, "conditions": conditions(), "rows": rows}, indent=1))
    return {"changed": True, "diff": diff, "calibration": stored_calibration()}


def near_and_far(node: int, with_memory: list[int]) -> list[int]:
    """Pick the nearest memory and the farthest. All pairs of a server with sub-NUMA clusters would take too long."""
    base = ROOT / "sys/devices/system/node"
    ids = sorted(int(path.name[4:]) for path in base.glob("node[0-9]*"))
    distance = dict(zip(ids, map(int, read(base / f"node{node}/distance").split())))
    ranked = sorted(with_memory, key=lambda other: (other != node, distance.get(other, 0), other))
    return list(dict.fromkeys([ranked[0], ranked[-1]]))


def _row(what: str, where: str, value: float | None, unit: str, tool: str) -> Row:
    return {"what": what, "where": where, "value": value, "unit": unit, "tool": tool}


def _jitter(workers: list[Core], main_cpu: int, seconds: int) -> list[Row]:
    """One thread a core, all at once. No real-time priority, since workers have none either."""
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        cpus, out = list_text(core.cpus[0] for core in workers), Path(folder, "oslat.json")
        # It drops the CPUs outside its own affinity, which is where isolated ones are.
        allowed = list_text({main_cpu, *cpus_of(workers)})
        oslat = ["oslat", "-q", "-c", cpus, "-C", main_cpu, "-D", seconds, f"--json={out}"]
        run("taskset", "-c", allowed, *oslat, timeout_s=seconds + 300)
        for node in sorted({core.numa for core in workers}):
            rows += jitter_rows(read(out), [core.cpus[0] for core in workers if core.numa == node], node)
    return rows


def jitter_rows(report: str, cpus: list[int], node: int) -> list[Row]:
    try:
        by_cpu = {thread["cpu"]: thread for thread in json.loads(report)["thread"].values()}
        threads = [by_cpu[cpu] for cpu in cpus]
        longest = max(thread["max"] for thread in threads)
        rate = max(
            sum(count for us, count in thread["histogram"].items() if float(us) > GAP_US) / thread["duration"]
            for thread in threads
        )
    except (KeyError, ValueError, ZeroDivisionError) as error:
        raise BenchError(f"oslat's report does not cover CPUs {list_text(cpus)}: {error!r}") from None
    where = f"node {node}, the worst of CPUs {list_text(cpus)}"
    return [
        _row("Longest interruption", where, longest, "us", "oslat"),
        _row(f"Interruptions over {GAP_US} us", where, rate, "per s", "oslat"),
    ]


def _bandwidth(pinned: list[str], where: str, seconds: int) -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log")
        stream = ["stress-ng", "--stream=1", f"--timeout={seconds}", "--metrics", f"--temp-path={folder}"]
        run(*pinned, *stream, f"--log-file={log}", timeout_s=seconds + 300)
        return [_row("Memory bandwidth of one core", where, stream_mb_per_s(read(log)), "MB/s", "stress-ng")]


def stream_mb_per_s(log: str) -> float:
    """Sum reads and writes, as STREAM does. Older releases give only the sum."""
    line = re.search(r"memory rate: (.*)", log)
    rates = re.findall(r"([\d.]+) MB(?: read| write)?/sec", line[1]) if line else []
    if not rates:
        raise BenchError(f"stress-ng gave no memory rate; try a longer run. It said: {log[-300:]}")
    return sum(map(float, rates))


def _latency(argv: list[str], core: Core, memory: int, where: str, most_mb: int) -> list[Row]:
    caches = {
        f"L{read(index / 'level')}": int(read(index / "size").rstrip("K")) / 1024
        for index in sorted(ROOT.glob(f"sys/devices/system/cpu/cpu{core.cpus[0]}/cache/index*"))
        if read(index / "type") != "Instruction" and read(index / "size")
    }
    most_mb = most_mb or int(max(256, 4 * max(caches.values(), default=0)))
    # -t defeats the prefetchers. It prints on standard error. ENOUGH is microseconds a sample.
    text = run("sh", "-c", 'ENOUGH=20000 "$@" 2>&1', "-", *argv, "-t", "-N", 3, most_mb, 256, timeout_s=3600)
    return latency_rows(text, caches, f"node {core.numa}" if memory == core.numa else None, where)


def latency_rows(text: str, caches_mb: dict[str, float], own: str | None, where: str) -> list[Row]:
    """Read each cache's latency well inside its size, and memory's only well beyond them all."""
    curve = {float(mb): float(ns) for mb, ns in re.findall(r"^([\d.]+) ([\d.]+)$", text, re.MULTILINE)}
    if not curve:
        raise BenchError(f"lat_mem_rd gave no figures. It said: {text[-300:]}")
    rows, below_mb = [], 0.0
    for name, size_mb in caches_mb.items() if own else ():
        inside = [mb for mb in curve if 2 * below_mb <= mb <= size_mb / 2]
        rows.append(_row(f"{name} cache latency", str(own), curve[min(inside)] if inside else None, "ns", "lat_mem_rd"))
        below_mb = size_mb
    beyond = max(curve) >= 2 * max(caches_mb.values(), default=0)
    return [*rows, _row("Memory latency", where, curve[max(curve)] if beyond else None, "ns", "lat_mem_rd")]
