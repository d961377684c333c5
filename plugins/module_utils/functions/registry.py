"""The runtimes, by name."""

from __future__ import annotations

from .base import Runtime
from .containers import Containers, LxcContainers, Namespaces
from .guests import Guests
from .kubernetes import Pods

RUNTIMES: dict[str, type[Runtime]] = {
    "vm": Guests,
    "container": Containers,
    "lxc": LxcContainers,
    "namespace": Namespaces,
    "pod": Pods,
    "vf-pod": Pods,
}
