"""Pods on a real Kubernetes API server, which has no node to run them."""

import json
import secrets
import shutil
import subprocess
from contextlib import ExitStack

import pytest
from ansible_collections.dataplane.bench.plugins.module_utils.errors import BenchError
from ansible_collections.dataplane.bench.plugins.module_utils.functions.kubernetes import Pods
from ansible_collections.dataplane.bench.plugins.module_utils.host.shell import run, wait_until
from ansible_collections.dataplane.bench.plugins.plugin_utils.plan.fit import fit

from tests.support.labs import hosts_of, plan_for
from tests.support.playbooks import ROOT

pytestmark = pytest.mark.skipif(not shutil.which("kube-apiserver"), reason="kube-apiserver is not on the PATH")


@pytest.fixture
def kubectl(network, tmp_path):
    token, key, config = secrets.token_hex(), tmp_path / "key.pem", tmp_path / "kubeconfig"
    run("openssl", "genrsa", "-out", key, 2048)
    (tmp_path / "tokens").write_text(f"{token},admin,1,system:masters\n")
    words = ["kubectl", f"--kubeconfig={config}"]
    run(*words, "config", "set-cluster", "lab", "--server=https://127.0.0.1:6443", "--insecure-skip-tls-verify")
    run(*words, "config", "set-credentials", "admin", f"--token={token}")
    run(*words, "config", "set-context", "lab", "--cluster=lab", "--user=admin")
    run(*words, "config", "use-context", "lab")
    api = f"""kube-apiserver --etcd-servers=http://127.0.0.1:2379 --bind-address=127.0.0.1 --cert-dir={tmp_path}
        --advertise-address=198.18.0.1 --endpoint-reconciler-type=none --service-cluster-ip-range=198.19.0.0/24
        --service-account-issuer=lab --service-account-key-file={key} --service-account-signing-key-file={key}
        --token-auth-file={tmp_path}/tokens"""
    with ExitStack() as stack:
        for line in (f"etcd --data-dir={tmp_path}/etcd --log-level=error", api):
            stack.callback(stack.enter_context(subprocess.Popen(line.split())).kill)
        assert wait_until(lambda: run(*words, "create", "serviceaccount", "default", check=False), 120, 0.5)
        yield words


def test_each_kind_of_pod_is_accepted_as_guaranteed_and_removed(kubectl, tmp_path):
    plan = plan_for("2n-skx", select="k8s", methods="mrr", dut="vpp,pod")
    hosts = hosts_of(plan)
    settings = {"image": "localhost/functions:1", "kubeconfig": str(tmp_path / "kubeconfig"), "timeout_s": 0}
    hosts["2n-skx-dut1"].setup["functions"] = {**hosts["2n-skx-dut1"].setup["functions"], **settings}
    hosts["2n-skx-dut1"].setup["functions"]["resources"] = ["intel.com/west", "intel.com/east"]
    assert len(plan.cases) == 11
    for case in plan.cases[-2:]:
        pods = Pods(tmp_path, fit(plan, case, hosts).duts["2n-skx-dut1"]["startup"]["functions"])
        pods.prepare()
        with pytest.raises(BenchError, match="was not ready in 0 s"):
            pods.start(None, [])
        found = json.loads(run(*kubectl, "get", "pods", "--output=json"))["items"]
        assert [pod["status"]["qosClass"] for pod in found] == ["Guaranteed"] * case.test.service.count
        requests = found[0]["spec"]["containers"][0]["resources"]["requests"]
        assert (requests["cpu"], requests["hugepages-2Mi"]) == ("3", "192Mi")
        assert requests.get("intel.com/east") == ("1" if case.dut == "pod" else None)
        pods.stop()
        assert not json.loads(run(*kubectl, "get", "pods", "--output=json"))["items"]


def test_the_documented_prox_pods_are_accepted(kubectl):
    run(*kubectl, "create", "--validate=strict", f"--filename={ROOT / 'docs/prox-pod.yml'}")
    template = json.loads(run(*kubectl, "get", "statefulset", "prox", "--output=json"))["spec"]["template"]
    pod = {**template, "apiVersion": "v1", "kind": "Pod", "metadata": {**template["metadata"], "name": "prox-0"}}
    made = json.loads(run(*kubectl, "create", "--filename=-", "--output=json", stdin=json.dumps(pod)))
    assert made["status"]["qosClass"] == "Guaranteed"
