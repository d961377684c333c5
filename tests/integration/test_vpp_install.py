"""Installing, replacing and removing VPP's packages with the real apt changes nothing else on the host."""

import fcntl
import subprocess
from pathlib import Path

import pytest
from ansible_collections.dataplane.bench.plugins.module_utils.errors import BenchError
from ansible_collections.dataplane.bench.plugins.module_utils.provision import apt, vpp_install
from ansible_collections.dataplane.bench.plugins.module_utils.provision.vpp_scripts import contained

from tests.support.namespace import sh
from tests.support.packages import needs_debian, served, signed_repository, vpp_deb

pytestmark = needs_debian
UNBIND = Path("/sys/bus/pci/drivers/vfio-pci/unbind")
SYSCTL_FILE = Path("/etc/sysctl.d/80-vpp.conf")
ENABLED = Path("/etc/systemd/system/multi-user.target.wants/vpp.service")


@pytest.fixture(autouse=True)
def host(scratch_system):
    """A host with a device on vfio, and a source out of reach."""
    sh(f"""mount -t tmpfs none /sys/bus
        mkdir -p {UNBIND.parent}/0000:18:00.0; touch {UNBIND.parent}/0000:18:00.0/config
        printf '#!/bin/sh\\ntouch /run/sysctl-was-run\\n' >$(command -v sysctl)
        echo 'deb http://127.0.0.1:9/debian stable main' >/etc/apt/sources.list""")


def install(check_mode=False, **given):
    params = {"state": "present", "files": [], "release": "", "repository": "", "login": None, **given}
    return vpp_install.install_vpp(params, check_mode)


def harm():
    marks = (UNBIND, SYSCTL_FILE, ENABLED, Path("/run/sysctl-was-run"), Path("/run/vpp-was-started"))
    return {path.name for path in marks if path.exists() or path.is_symlink()}


def test_left_alone_the_package_does_all_the_harm_that_is_looked_for(tmp_path):
    package = vpp_deb(tmp_path, "26.06-release")
    sh(f"dpkg -i {package}; dpkg -i {package}")
    assert len(harm()) == 5


def test_installing_replacing_and_removing_do_none_of_it(tmp_path):
    files = [vpp_deb(tmp_path, "26.06-release")]
    assert [install(files=files)["changed"], install(files=files)["changed"]] == [True, False]
    assert harm() == set()
    vpp_deb(tmp_path, "26.06-release", note="patched")
    assert install(files=files) == {"changed": True, "version": "26.06-release"}
    assert "patched" in Path("/usr/bin/vpp").read_text()
    assert harm() == set()
    assert [install(state="absent")["changed"], install(state="absent")["changed"]] == [True, False]
    assert harm() == set()
    assert sh("find /etc/sysctl.d /etc/systemd/system /usr/bin -name '*vpp*'") == ""


def test_a_service_and_a_sysctl_file_that_the_host_had_stay(tmp_path):
    sh(f"dpkg -i {vpp_deb(tmp_path, '25.10-release')}; echo vm.nr_hugepages=7 >{SYSCTL_FILE}")
    install(files=[vpp_deb(tmp_path, "26.06-release")])
    assert ENABLED.is_symlink()
    assert SYSCTL_FILE.read_text() == "vm.nr_hugepages=7\n"


def test_a_running_vpp_is_not_stopped(tmp_path):
    sh("cp /bin/cat /usr/bin/vpp")
    with subprocess.Popen(["/usr/bin/vpp"], stdin=subprocess.PIPE) as vpp:
        with pytest.raises(BenchError, match=f"VPP is running here as process {vpp.pid}"):
            install(files=[vpp_deb(tmp_path, "26.06-release")])
        assert vpp.poll() is None


def test_apts_lock_is_waited_for(tmp_path, monkeypatch):
    with open("/var/lib/dpkg/lock-frontend", "w") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX)
        waits = []
        monkeypatch.setattr(apt, "sleep", lambda _: waits.append(fcntl.lockf(lock, fcntl.LOCK_UN)))
        assert install(files=[vpp_deb(tmp_path, "26.06-release")])["version"] == "26.06-release"
    assert len(waits) == 1


def test_a_release_is_that_build_alone_and_no_repository_stays_behind(tmp_path):
    signed_repository(tmp_path, ["26.06-rc0~5-gabc", "26.06-release", "26.06.0-9~gdef", "26.10-rc0~1-g123"])
    settings = sh("find /etc/apt /usr/share/keyrings")
    with served(tmp_path) as url:
        assert install(repository=url, release="26.06-rc0~5-gabc")["version"] == "26.06-rc0~5-gabc"
        assert install(repository=url, release="26.06") == {"changed": True, "version": "26.06-release"}
        assert not install(repository=url, release="26.06")["changed"]
        with pytest.raises(BenchError, match=r"found no VPP 26.10-release for .* its newest are 26.10-rc0~1-g123, "):
            install(repository=url, release="26.10")
    assert sh("find /etc/apt /usr/share/keyrings") == settings
    assert harm() == set()


def test_a_system_that_has_no_packages_is_told_the_way_out(tmp_path):
    signed_repository(tmp_path, ["26.06-release"])
    sh("sed -i --follow-symlinks s/^VERSION_CODENAME=.*/VERSION_CODENAME=future/ /etc/os-release")
    with served(tmp_path) as url, pytest.raises(BenchError, match=r"found no VPP for \w+ future .* set vpp_packages"):
        install(repository=url)
    Path("/etc/debian_version").unlink()
    with pytest.raises(BenchError, match=r"FD\.io publishes no RPMs"):
        install(check_mode=True)


def test_an_rpms_script_cannot_set_sysctls():
    setting = Path("/proc/sys/net/ipv4/ip_default_ttl")  # It belongs to this test's own namespace.
    with contained(is_rpm=True) as wrapper:
        done = subprocess.run([*wrapper, "tee", setting], input="7", capture_output=True, text=True, check=False)
    assert "Read-only file system" in done.stderr
    assert setting.read_text() != "7\n"
