"""TRex and VPP themselves read every distinct configuration that `release` gives them, on real cards and servers."""

import itertools
import os
import re
import subprocess
import time
from functools import cache
from pathlib import Path

import pytest
import yaml
from ansible_collections.dataplane.bench.plugins.plugin_utils.plan.fit import fit

from tests.support.generators import TREX_DIR, VPP_PREFIX
from tests.support.labs import plan_for
from tests.support.namespace import private_network, sh
from tests.support.platforms import SERVERS, fitted_job, hosts_on, inventory
from tests.support.rss import HASHERS


@cache
def trex_configs():
    """They differ by card and server. Of a test, only its largest frame and whether it has connections matter."""
    tests = "ethip4-ip4base,*-nat44ed-h1024-*-cps"
    return {
        (fitted.trex["config"], tuple(fitted.trex["arguments"]))
        for server, way, frames in itertools.product(SERVERS, HASHERS, (64, "64,9000"))
        for _, fitted in fitted_job("release", server, *way, 1, tests=tests, frames=frames, cores=1)
    }


def read_by_trex(folder, config, arguments=()):
    """Without root, TRex checks its file, prints DPDK's arguments, and stops before it touches a device."""
    (folder / "trex_cfg.yaml").write_text(config)
    argv = ["unshare", "--user", "--net", "./_t-rex-64", "-i", "-v", "7", "--cfg", folder / "trex_cfg.yaml", *arguments]
    environment = {**os.environ, "LD_LIBRARY_PATH": TREX_DIR}
    said = subprocess.run(argv, cwd=TREX_DIR, env=environment, capture_output=True, text=True, timeout=60, check=False)
    return " ".join((said.stdout + said.stderr).split())


@pytest.mark.skipif(not TREX_DIR, reason="set TREX_DIR")
def test_trex_accepts_each_configuration_and_uses_every_cpu_in_it(tmp_path):
    assert len(trex_configs()) > 20
    for config, arguments in trex_configs():
        said = read_by_trex(tmp_path, config, arguments)
        assert re.findall(r"ERROR.{0,28}", said) == ["ERROR you must run with superuser"], f"{config}\n{said}"
        platform = yaml.safe_load(config)[0]["platform"]
        cpus = [platform["master_thread_id"], platform["latency_thread_id"], *platform["dual_if"][0]["threads"]]
        assert f"-l {','.join(map(str, cpus))} " in said
        assert "--huge-unlink" in said


@pytest.mark.skipif(not TREX_DIR, reason="set TREX_DIR")
@pytest.mark.parametrize(
    ("setting", "refusal"), [("socket: 4", "socket 4 is bigger"), ("threads: [121]", "higher than")]
)
def test_trex_refuses_what_the_plan_keeps_from_it(tmp_path, setting, refusal):
    config = re.sub(r"\bc: \d+", "c: 1", min(trex_configs())[0])
    assert refusal in read_by_trex(tmp_path, re.sub(rf"{setting.split()[0]} .*", setting, config))


def for_this_machine(text, folder):
    """Change only the values that ask for a server's CPUs and memory, and so make like files one."""
    cpus = sorted(os.sched_getaffinity(0))
    values = {
        "main-core": cpus[0],
        "corelist-workers": cpus[-1],
        "main-heap-page-size": "4k",
        "page-size": "4k",
        "size": "64M",
        "buffers-per-numa": 4096,
        "num-rx-queues": 1,
        "num-tx-queues": 1,
    }
    for name, value in values.items():
        text = re.sub(rf"(?m)^( +{name}) \S+$", rf"\1 {value}", text)
    text = text.replace("dpdk {\n", "dpdk {\n  no-hugetlb\n")
    return re.sub(r"/run/dataplane-bench/dut\d", str(folder), text).replace("prefix dut2", "prefix dut1")


def startup_files(folder):
    """A server changes only the values that `for_this_machine` sets, and a card only the driver."""
    ways = [("x710", "vfio-pci"), ("cx6", "mlx5"), ("cx6", "rdma")]
    return {
        for_this_machine(spec["startup"]["file"], folder)
        for way, duts in itertools.product(ways, (1, 2))
        for case, fitted in fitted_job("release", "skylake", *way, duts)
        for spec in fitted.duts.values()
        if case.dut == "vpp"
    }


def lacks_a_plugin(text):
    built = {path.name for path in Path(VPP_PREFIX).glob("lib*/**/vpp_plugins/*.so")}
    return bool(set(re.findall(r"plugin (\S+\.so)", text)) - built - {"ipip_plugin.so"})  # Part of the core in 26.06.


def complaint_of_vpp(folder, text):
    """Start VPP, and return what it said if it ended before its main loop ran a command."""
    (folder / "startup.conf").write_text(text)
    (folder / "cli.sock").unlink(missing_ok=True)
    libraries = ":".join(str(path.parent) for path in Path(VPP_PREFIX).glob("lib*/**/libvnet.so"))
    environment = {**os.environ, "LD_LIBRARY_PATH": libraries}
    ask = [f"{VPP_PREFIX}/bin/vppctl", "-s", folder / "cli.sock", "show version"]
    with (folder / "log").open("w") as log:
        vpp = subprocess.Popen(
            [f"{VPP_PREFIX}/bin/vpp", "-c", folder / "startup.conf"], env=environment, stdout=log, stderr=log
        )
    try:
        while vpp.poll() is None:
            if b"vpp v" in subprocess.run(ask, env=environment, capture_output=True, timeout=60, check=False).stdout:
                return None
            time.sleep(0.1)
        return (folder / "log").read_text()
    finally:
        vpp.kill()
        vpp.wait()


@pytest.fixture
def without_devices():
    """VPP must find none of this machine's own devices."""
    with private_network():
        sh("mount -t tmpfs tmpfs /sys/bus/pci/devices; mount -t tmpfs tmpfs /dev/shm")
        yield


@pytest.mark.skipif(not VPP_PREFIX or os.geteuid(), reason="set VPP_PREFIX, and run as root")
@pytest.mark.usefixtures("without_devices")
def test_vpp_starts_with_each_startup_file(tmp_path):
    files = sorted(startup_files(tmp_path))
    # A stanza of a plugin that this build lacks cannot be judged.
    judged = [text for text in files if not lacks_a_plugin(text)]
    print(f"{len(judged)} of {len(files)} files have their plugins in this build")
    assert "nonsense" in complaint_of_vpp(tmp_path, judged[0].replace("buffers {", "buffers { nonsense"))
    complaints = [f"{text}\n{said}" for text in judged if (said := complaint_of_vpp(tmp_path, text)) is not None]
    assert not complaints, "\n".join(complaints[:3])


@pytest.mark.skipif(not VPP_PREFIX or os.geteuid(), reason="set VPP_PREFIX, and run as root")
@pytest.mark.usefixtures("without_devices")
def test_vpp_starts_with_merged_stanzas_large_pages_and_a_node_without_buffers(tmp_path):
    plan = plan_for(inventory("x710"), tests="ethip4-ip4base", methods="mrr")
    hosts = hosts_on(plan, "skylake", "x710", numa=0)
    hosts["dut1"].facts["numa"][0]["hugepages"] = {"1G": {"total": 4, "free": 4}}
    hosts["dut1"].setup["vpp"]["stanzas"] = {
        "unix": "poll-sleep-usec 100",
        "cpu": "thread-prefix own",
        "plugins": "plugin dpdk_plugin.so { enable } plugin ping_plugin.so { enable }",
        "dpdk": "dev 0000:18:00.1 { name side1 num-tx-desc 256 } dev default { num-rx-desc 512 }",
    }
    text = fit(plan, plan.cases[0], hosts).duts["dut1"]["startup"]["file"]
    assert "default-hugepage-size 1G" in text and "numa 1 { buffers 0 }" in text
    assert complaint_of_vpp(tmp_path, for_this_machine(text, tmp_path)) is None
