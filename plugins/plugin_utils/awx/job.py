"""What a playbook must refuse when it is a job of AWX."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from ...module_utils.errors import BenchError
from ...module_utils.host.shell import run
from ..plan.inventory import Variables

JOB_VARIABLE = "awx_job_id"
PRIVATE_DATA = Path("/runner")


def refuse_a_slice(hosts: list[str], variables: Variables) -> None:
    """AWX tells a job nothing of its slicing, and only leaves hosts out of its inventory. Their cables show it."""
    found = {host: variables(host, "testbed_ports").get("testbed_ports") for host in hosts}
    links = {
        host: [str(port.get("link")).strip().lower() for port in ports.values() if isinstance(port, Mapping)]
        for host, ports in found.items()
        if isinstance(ports, Mapping)
    }
    ends = Counter(link for own in links.values() for link in own)
    for host, own in links.items():
        if loose := [link for link in own if ends[link] == 1]:
            raise BenchError(
                f"this job's inventory lacks the other end of {host}'s link '{loose[0]}'. If the job is sliced, set"
                " Job Slicing to 1, and spread testbeds over execution nodes with a workflow node for each"
            )


def refuse_passing_storage(results: Path) -> None:
    there = next(path for path in (results.resolve(), *results.resolve().parents) if path.exists())
    on_root = there.stat().st_dev == Path("/").stat().st_dev
    if on_root or there.is_relative_to(PRIVATE_DATA) or "overlay" in run("stat", "-f", "-c", "%T", there):
        raise BenchError(
            f"{results} would go with this job's container; set benchmark_results_dir to a folder that is mounted"
            " into it (in AWX's job settings: Paths to expose to isolated jobs, with :rw)"
        )
