"""A run's figures as Prometheus metrics."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from ..report.runs import same_job, sample_of
from ..report.twins import twin_groups
from ..results.figures import Measured, gather
from ..results.identity import TEST_KEYS, digest, identity_of, key_of
from ..results.result import Result, now
from ..results.status import LEFT_OUT
from .channels import Endpoint

JOB = "dataplane_bench"
_GROUP = ("testbed", "dut")
_NAMES = tuple(key for key in (*TEST_KEYS, "variant") if key not in _GROUP)
_TEST = (*_NAMES, "tag")
_FIGURE = (*_TEST, "metric", "unit")
_GAUGES = {
    "value": ("A figure's mean over its repeats, in the unit of its label.", _FIGURE),
    "stdev": ("The deviation between a figure's repeats.", _FIGURE),
    "lower_bound": ("1 if the figure is only a lower bound, as when the generator was the limit.", _FIGURE),
    "failed": ("1 if the test failed in whole or in part, or never ran.", _TEST),
    "gate_failed": ("1 if the run failed its gate.", ()),
    "build_info": ("The builds that were measured.", ("build",)),
    "run_timestamp_seconds": ("When the last test of the run ended.", ()),
}


class Pushgateway(Endpoint):
    def push(self, results: Sequence[Result], gate_failed: bool) -> None:
        """Each job's run on a DUT and testbed replaces its last, so a test that failed keeps no stale figure."""
        from prometheus_client import push_to_gateway

        def handler(url: str, method: str, timeout: object, headers: Any, data: bytes) -> Callable[[], None]:
            return lambda: self.send(method, url, dict(headers)["Content-Type"], data)

        groups = defaultdict(list)
        for result in results:
            groups[_group_of(result)].append(result)
        for (testbed, dut, job), members in groups.items():
            labels = {"testbed": testbed, "dut": dut, **({"benchmark_job": job} if job else {})}
            push_to_gateway(self.address, JOB, _registry(gather(members), gate_failed), labels, handler=handler)


def _group_of(result: Result) -> tuple[str, str, str]:
    return result["identity"]["testbed"], result["identity"]["dut"], result.get("job", "")


def not_measured_since(run: Path, results: Sequence[Result]) -> list[Result]:
    """Leave out the results of each job, DUT and testbed that a later run beside this one has measured too."""
    planned = [result for result in results if result["status"] != LEFT_OUT]
    later = [path for path in run.parent.glob("[0-9]*") if path.name > run.name]
    stale = set()
    for group, result in {_group_of(result): result for result in planned}.items():
        samples = filter(None, (sample_of(path, result, same_dut=True) for path in later))
        # A run that is dated ahead had a wrong clock, and would hold back every push until then.
        if any(same_job(sample, result) and sample["started"] <= now() for sample in samples):
            stale.add(group)
    return [result for result in planned if _group_of(result) not in stale]


def _registry(tests: Sequence[Measured], gate_failed: bool) -> Any:
    from prometheus_client import CollectorRegistry, Gauge

    registry = CollectorRegistry()
    gauges = {name: Gauge(f"{JOB}_{name}", *about, registry=registry) for name, about in _GAUGES.items()}
    gauges["gate_failed"].set(gate_failed)
    twins = {test for group in twin_groups(tests) for test in group}
    for test in tests:
        tag = test.identity.get("tag") or (digest(identity_of(test.results[0])) if test in twins else "")
        labels = (*key_of(test.identity, _NAMES), tag)
        gauges["failed"].labels(*labels).set(bool(test.failures))
        if test.build:
            gauges["build_info"].labels(test.build).set(1)
        for figure in test.figures.values():
            found = {"value": figure.mean, "stdev": figure.stdev, "lower_bound": figure.at_least}
            for name, value in found.items() if figure.mean is not None else ():
                if value is not None:
                    gauges[name].labels(*labels, figure.name, figure.unit).set(value)
    ended = max(result["ended"] for test in tests for result in test.results)
    gauges["run_timestamp_seconds"].set(datetime.fromisoformat(ended).timestamp())
    return registry
