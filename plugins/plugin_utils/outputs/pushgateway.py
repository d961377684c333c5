"""A run's figures as Prometheus metrics."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any

from ..results.figures import TEST_KEYS, Measured, key_of
from .channels import Endpoint

JOB = "dataplane_bench"
_GROUP = ("testbed", "dut")
_TEST = tuple(key for key in (*TEST_KEYS, "variant") if key not in _GROUP)
_FIGURE = (*_TEST, "metric", "unit")
_GAUGES = {
    "value": ("A figure's mean over its repeats, in the unit of its label.", _FIGURE),
    "stdev": ("The deviation between a figure's repeats.", _FIGURE),
    "lower_bound": ("1 if the figure is only a lower bound, as when the generator was the limit.", _FIGURE),
    "failed": ("1 if the test failed.", _TEST),
    "build_info": ("The builds that were measured.", ("build",)),
    "run_timestamp_seconds": ("When the last test of the run ended.", ()),
}


class Pushgateway(Endpoint):
    def push(self, tests: Sequence[Measured]) -> None:
        """Each DUT's run on a testbed replaces its last, so a test that failed keeps no stale figure."""
        from prometheus_client import push_to_gateway

        def handler(url: str, method: str, timeout: object, headers: Any, data: bytes) -> Callable[[], None]:
            return lambda: self.send(method, url, dict(headers)["Content-Type"], data)

        groups = defaultdict(list)
        for test in tests:
            groups[key_of(test.identity, _GROUP)].append(test)
        for group, members in groups.items():
            push_to_gateway(
                self.address, JOB, _registry(members), dict(zip(_GROUP, group, strict=True)), handler=handler
            )


def _registry(tests: Sequence[Measured]) -> Any:
    from prometheus_client import CollectorRegistry, Gauge

    registry = CollectorRegistry()
    gauges = {name: Gauge(f"{JOB}_{name}", *about, registry=registry) for name, about in _GAUGES.items()}
    for test in tests:
        labels = key_of(test.identity, _TEST)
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
