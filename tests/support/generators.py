"""Each kind of generator, opened on two interfaces of the current namespace."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import yaml
from ansible_collections.dataplane.bench.plugins.module_utils.generators.registry import make_generator
from ansible_collections.dataplane.bench.plugins.module_utils.host.af_packet import af_packet_device
from ansible_collections.dataplane.bench.plugins.module_utils.host.dpdk import virtual_arguments
from ansible_collections.dataplane.bench.plugins.module_utils.host.facts import host_facts
from ansible_collections.dataplane.bench.plugins.module_utils.host.shell import run, wait_until
from ansible_collections.dataplane.bench.plugins.module_utils.host.trex_server import TrexServer
from ansible_collections.dataplane.bench.plugins.plugin_utils.plan.generators import trex_server

from tests.support.namespace import sh
from tests.support.playbooks import ROOT

TREX_DIR, VPP_PREFIX = os.environ.get("TREX_DIR"), os.environ.get("VPP_PREFIX")
PROGRAM_DIRS = {"prox": os.environ.get("PROX_DIR"), "pktgen": os.environ.get("PKTGEN_DIR")}
PYTHONPATH = f"{ROOT}:{ROOT / 'collections'}"
PORTS = ["t0", "t1"]
TWO_WAYS = [
    {"src_ip": "198.18.0.2-198.18.0.254", "dst_ip": "198.19.0.2"},
    {"src_ip": "198.19.0.2-198.19.0.254", "dst_ip": "198.18.0.2"},
]


@contextmanager
def real_trex(mtu=9216):
    facts = host_facts()
    ports = [
        {"pci": None, "interface": name, "mac": Path(f"/sys/class/net/{name}/address").read_text().strip()}
        for name in PORTS
    ]
    wanted, _ = trex_server({"dir": TREX_DIR, "cores": 1, "memory_mb": 0, "arguments": []}, facts, ports, [0], mtu)
    server = TrexServer(Path("/run"))
    server.start(wanted)
    try:
        yield {"type": "trex", "dir": TREX_DIR, "tolerance_s": 0.05}
    finally:
        server.stop()


@contextmanager
def stand_in_trex():
    argv = [sys.executable, "-m", "tests.support.stand_in_trex", *PORTS]
    with subprocess.Popen(argv, cwd=ROOT) as server:
        try:
            assert wait_until(lambda: ":4501" in run("ss", "-ltn"), 30)
            yield {"type": "trex"}
        finally:
            server.kill()


@contextmanager
def remote_prox():
    """Start a PROX for each port as a pod does, from the documented file, and reach it over TCP in this namespace."""
    config, _, pods = pod_manifests()
    Path("/run/prox.cfg").write_text(config["data"]["prox.cfg"])
    command = pods["spec"]["template"]["spec"]["containers"][0]["command"]
    with ExitStack() as cleanup:
        for index, port in enumerate(PORTS):
            # Each listens on port 8474, so each needs a namespace of its own.
            name, host = f"pod{index}", f"198.51.100.{4 * index + 2}"
            sh(f"ip netns add {name}; ip link add c{index} up type veth peer control netns {name}")
            sh(f"ip address add 198.51.100.{4 * index + 1}/30 dev c{index}; ip link set {port} netns {name}")
            inside = f"sysctl -q net.ipv6.conf.all.disable_ipv6=1; ip address add {host}/30 dev control"
            sh(f"ip netns exec {name} sh -ec '{inside}; ip link set control up; ip link set {port} up'")
            eal = ["--file-prefix", name, *virtual_arguments([af_packet_device(0, port, 1500)])]
            env = {"EAL": " ".join(eal), "PATH": f"{PROGRAM_DIRS['prox']}:{os.environ['PATH']}"}
            pod = subprocess.Popen(["ip", "netns", "exec", name, *command], cwd="/run", env=env)
            cleanup.callback(cleanup.enter_context(pod).kill)
            assert wait_until(lambda: ":8474" in run("ip", "netns", "exec", name, "ss", "-ltn"), 30)  # noqa: B023
        yield {"type": "prox", "address": ["198.51.100.2", "198.51.100.6:8474"], "bucket_bits": 12, "tolerance_s": 0.05}


def pod_manifests():
    return list(yaml.safe_load_all((ROOT / "docs/prox-pod.yml").read_text()))


@contextmanager
def generator_spec(kind, traffic):
    if kind in ("trex", "stand-in trex"):
        with real_trex() if kind == "trex" else stand_in_trex() as spec:
            yield spec
    elif kind == "command":
        argv = [sys.executable, "-m", "tests.support.wire_generator", *PORTS, json.dumps(traffic)]
        yield {"type": "command", "argv": argv, "env": {"PYTHONPATH": PYTHONPATH}, "stops_early": True}
    elif kind in PROGRAM_DIRS:
        yield {"type": kind, "dir": PROGRAM_DIRS[kind], "ports": PORTS, "tolerance_s": 0.05}
    elif kind == "remote prox":
        with remote_prox() as spec:
            yield spec
    else:
        yield {"type": kind, "ports": PORTS}


@contextmanager
def opened(spec, traffic):
    generator = make_generator(spec, traffic)
    with ExitStack() as cleanup:
        generator.open(cleanup)
        yield generator


def in_own_process(function, *args):
    """Call a test's body in a fresh Python, in this namespace. Two TRex clients of one name cannot share one."""
    code = f"import {function.__module__} as tests; tests.{function.__name__}(*{args!r})"
    done = subprocess.run(
        [sys.executable, "-W", "ignore", "-c", code],
        env={**os.environ, "PYTHONPATH": PYTHONPATH},
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
