"""Functions as pods of the user's cluster, on the node that is the DUT."""

from __future__ import annotations

import json
import platform
import re
from typing import Any

from ..errors import BenchError
from ..host.shell import read, run
from ..values import cpu_list
from .base import Function, Runtime
from .image import located

LABEL = "dataplane.bench/node"
_HOPELESS = ("ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName", "CreateContainerError")
# The kubelet chooses a pod's CPUs, so the script is given those that the pod finds itself on.
_START = """exec >/links/$0.log 2>&1
set -- $(grep Cpus_allowed_list /proc/self/status)
echo "on CPUs $2"
cpus= IFS=,
for span in $2; do cpus="$cpus $(seq -s ' ' ${span%-*} ${span#*-})"; done
unset IFS
exec sh /links/$0.sh $cpus
"""


class Pods(Runtime):
    @property
    def _kubectl(self) -> list[str]:
        config = [f"--kubeconfig={self.spec['kubeconfig']}"] if self.spec["kubeconfig"] else []
        return ["kubectl", *config, f"--namespace={self.spec['namespace']}", "--request-timeout=30s"]

    @property
    def _owner(self) -> str:
        return self.label({"name": "node"})

    def prepare(self) -> None:
        if not self.spec["image"]:
            raise BenchError("pods need an image that the cluster can pull; set functions_image")
        if self.spec["link"] == "vf" and len(self.spec["resources"]) != 2:
            raise BenchError("a pod with VFs needs the device plugin's resource for each port in functions_resources")
        located("kubectl")  # Before anything is noted that only it could undo.
        super().prepare()

    def command(self, function: Function) -> list[object]:
        return ["sh", "-c", _START.replace("$", "$$"), function["name"]]  # The kubelet reads $(...) as its own.

    def manifest(self, function: Function) -> dict[str, Any]:
        """Limits alone, in whole CPUs, make a pod of the Guaranteed class, which gets those CPUs to itself."""
        spec = self.spec
        limits = {"cpu": len(function["cpus"]), "memory": f"{spec['other_mb'] + spec['pages_mb']}Mi"}
        volumes: list[dict[str, Any]] = [{"name": "links", "hostPath": {"path": str(self.links), "type": "Directory"}}]
        mounts = [{"name": "links", "mountPath": "/links"}]
        if spec["hugepages"]:
            limits["hugepages-" + ("1Gi" if spec["page_mb"] == 1024 else f"{spec['page_mb']}Mi")] = (
                f"{spec['memory_mb']}Mi"
            )
            volumes.append({"name": "hugepages", "emptyDir": {"medium": "HugePages"}})
            mounts.append({"name": "hugepages", "mountPath": "/dev/hugepages"})
        if spec["link"] == "vf":
            limits |= {name: spec["resources"].count(name) for name in spec["resources"]}
        container = {
            "name": "function",
            "image": spec["image"],
            "imagePullPolicy": "IfNotPresent",
            "command": self.command(function),
            "resources": {"limits": limits},
            "securityContext": {"capabilities": {"add": ["IPC_LOCK", "SYS_NICE"]}},
            "volumeMounts": mounts,
        }
        pod = {"nodeName": spec["node"] or platform.node().lower(), "restartPolicy": "Never"}
        pod |= {"terminationGracePeriodSeconds": 1, "automountServiceAccountToken": False}
        return {
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": {"name": self.label(function), "labels": {LABEL: self._owner}},
            "spec": {**pod, "containers": [container], "volumes": volumes},
        }

    def launch(self) -> None:
        # A node that never answers must not hold up the removal.
        self.undo.later(*self._kubectl, "delete", "pods", f"--selector={LABEL}={self._owner}", "--force")
        self.undo.later(*self._kubectl, "delete", "pods", f"--selector={LABEL}={self._owner}", "--timeout=10s")
        pods = {"apiVersion": "v1", "kind": "List", "items": list(map(self.manifest, self.functions))}
        run(*self._kubectl, "create", "--filename=-", stdin=json.dumps(pods))

    def ended(self) -> list[tuple[Function, str]]:
        listed = json.loads(run(*self._kubectl, "get", "pods", f"--selector={LABEL}={self._owner}", "--output=json"))
        statuses = {pod["metadata"]["name"]: pod["status"] for pod in listed["items"]}
        fates = [(function, _fate(statuses.get(self.label(function)))) for function in self.functions]
        return [(function, fate) for function, fate in fates if fate]

    def log(self, function: Function) -> str:
        return read(self.links / f"{function['name']}.log")

    def settle(self) -> None:
        for function in self.functions:
            given = re.findall(r"on CPUs (\S+)", self.log(function))[0]
            cpus = cpu_list(given, "a pod's CPUs")
            if len(cpus) != len(function["cpus"]) or set(cpus) & set(self.spec["reserved_cpus"]):
                raise BenchError(
                    f"the pod {self.label(function)} runs on CPUs {given}, which are not its own. Give the kubelet"
                    f" cpuManagerPolicy: static, and reservedSystemCPUs that include {self.spec['reserved_cpus']}"
                )


def _fate(status: dict[str, Any] | None) -> str | None:
    if status is None:
        return "was deleted"
    waiting = [each["state"].get("waiting", {}) for each in status.get("containerStatuses", [])]
    for state in (state for state in waiting if state.get("reason") in _HOPELESS):
        return f"cannot start: {state['reason']}: {state.get('message', '')}"
    ended = status["phase"] in ("Failed", "Succeeded")
    return f"has ended {status.get('reason', '')} {status.get('message', '')}".strip() if ended else None
