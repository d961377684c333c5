"""The roles' install paths, on small packages made here, over a throw-away copy of this system."""

import hashlib
import os
import tarfile

import pytest

from tests.support.generators import PORTS, TREX_DIR
from tests.support.namespace import cable, sh
from tests.support.packages import needs_debian, served, signed_repository, vpp_deb
from tests.support.playbooks import play_tasks


def role(name, **variables):
    return {"ansible.builtin.include_role": {"name": f"dataplane.bench.{name}"}, "vars": variables}


def changes(folder, task, *args):
    outcome = play_tasks(folder, [task], *args)
    assert outcome.code == 0, outcome.output
    return "changed=0" not in outcome.output


@pytest.fixture
def release(tmp_path):
    (tmp_path / "v9.99").mkdir()
    (tmp_path / "v9.99/_t-rex-64").write_text("#!/bin/sh\n")
    with tarfile.open(tmp_path / "trex.tar.gz", "w:gz") as tar:
        tar.add(tmp_path / "v9.99", "v9.99")
    return tmp_path / "trex.tar.gz"


def test_trex_installs_from_a_url_once_and_not_in_check_mode(tmp_path, release):
    checksum = "SHA256:" + hashlib.sha256(release.read_bytes()).hexdigest()
    with served(tmp_path) as url:
        task = role(
            "trex",
            trex_state="present",
            trex_dir=f"{tmp_path}/opt",
            trex_tarball=f"{url}/trex.tar.gz",
            trex_checksum=checksum,
        )
        assert changes(tmp_path, task, "--check")
        assert not (tmp_path / "opt").exists()
        assert [changes(tmp_path, task), changes(tmp_path, task)] == [True, False]
    assert (tmp_path / "opt/_t-rex-64").exists()


def test_trexs_own_site_needs_no_checksum_and_no_certificate_for_a_known_release(tmp_path, release):
    """Like that site, this server has a certificate that cannot be verified."""
    known = {"trex.tar.gz": hashlib.sha256(release.read_bytes()).hexdigest()}
    with served(tmp_path, tls=True) as url:
        given = {"trex_dir": f"{tmp_path}/opt/v9", "trex_tarball": f"{url}/trex.tar.gz", "_trex_site": url}
        install = {"ansible.builtin.include_role": {"name": "dataplane.bench.trex", "tasks_from": "install"}}
        outcome = play_tasks(tmp_path, [install], **given)
        assert "the certificate of 127.0.0.1 cannot be verified. Download the tarball" in outcome.output
        assert not (tmp_path / "opt").exists()
        outcome = play_tasks(tmp_path, [install], **given, _trex_known_checksums=known)
    assert (tmp_path / "opt/v9/_t-rex-64").exists(), outcome.output


def test_a_wrong_checksum_installs_nothing(tmp_path, release):
    outcome = play_tasks(
        tmp_path, [role("trex", trex_dir=f"{tmp_path}/opt", trex_tarball=str(release), trex_checksum="sha256:00")]
    )
    assert (
        f"has the checksum sha256:{hashlib.sha256(release.read_bytes()).hexdigest()}, not sha256:00" in outcome.output
    )
    assert not list(tmp_path.glob("opt*"))


@pytest.mark.skipif(not TREX_DIR, reason="TREX_DIR is not set")
def test_the_trex_role_starts_a_server_that_only_its_own_host_reaches(tmp_path, network):
    cable(*PORTS)
    sh("ip netns add other; ip link add m0 up type veth peer m1 netns other; ip address add 198.18.9.1/24 dev m0")
    sh("ip -n other link set m1 up; ip -n other address add 198.18.9.2/24 dev m1")
    given = {"trex_dir": TREX_DIR, "trex_ports": [{"interface": name} for name in PORTS]}
    connect = "timeout 1 bash -c '</dev/tcp/198.18.9.1/4501' && echo open || echo closed"
    try:
        assert [changes(tmp_path, role("trex", **given)) for _ in range(2)] == [True, False]
        assert (sh(connect), sh(f"ip netns exec other {connect}")) == ("open\n", "closed\n")
    finally:
        assert changes(tmp_path, role("trex", **given, trex_state="stopped"))
    assert sh("ss -Hltn; nft list ruleset") == ""


@needs_debian
def test_the_vpp_role_installs_local_packages_once_and_not_in_check_mode(tmp_path, scratch_system):
    vpp_deb(tmp_path, "26.06-release")
    task = role("vpp", vpp_packages=f"{tmp_path}/*.deb")
    assert changes(tmp_path, task, "--check")
    assert not os.path.exists("/usr/bin/vpp")
    assert [changes(tmp_path, task), changes(tmp_path, task)] == [True, False]
    assert changes(tmp_path, role("vpp", vpp_state="absent"))
    assert not os.path.exists("/usr/bin/vpp")


@needs_debian
def test_the_vpp_role_installs_the_chosen_release_and_keeps_a_mirrors_password_secret(tmp_path, scratch_system):
    signed_repository(tmp_path, ["25.10-release", "26.06-release"])
    with served(tmp_path, login="lab:s3cr@t") as url:
        task = role("vpp", vpp_repository=url.replace("://", "://lab:s3cr%40t@"), vpp_release=25.10)
        outcome = play_tasks(tmp_path, [task], "-vvv")
    assert "v25.10-release" in sh("/usr/bin/vpp"), outcome.output
    assert "s3cr" not in outcome.output


@needs_debian
def test_a_lab_with_no_internet_installs_from_a_folder_of_packages(tmp_path, scratch_system):
    sh("rm -f /usr/bin/numactl; echo 'deb http://mirror.invalid/debian stable main' > /etc/apt/sources.list")
    for name, needs, path in (("numactl", "Depends: libneeded\n", "bin/numactl"), ("libneeded", "", "lib/needed")):
        sh(f"mkdir -p {tmp_path}/debs {tmp_path}/{name}/DEBIAN; install -D /bin/true {tmp_path}/{name}/usr/{path}")
        control = f"Package: {name}\nVersion: 99\nArchitecture: all\n{needs}Maintainer: none\nDescription: a stand-in\n"
        (tmp_path / name / "DEBIAN/control").write_text(control)
        sh(f"dpkg-deb --build {tmp_path}/{name} {tmp_path}/debs")
    vpp_deb(tmp_path / "debs", "26.06-release")
    task = role("packages", packages_programs=["numactl"], packages_dir=f"{tmp_path}/debs")
    assert [changes(tmp_path, task), changes(tmp_path, task)] == [True, False]
    assert os.path.exists("/usr/lib/needed")
    assert not os.path.exists("/usr/bin/vpp")


@needs_debian
def test_a_compiler_is_fetched_for_a_python_library_that_has_no_wheel(tmp_path, scratch_system):
    """This pip answers as the real one does on aarch64, and this apt has nothing to offer."""
    pip = tmp_path / "venv/bin/pip"
    pip.parent.mkdir(parents=True)
    pip.write_text("#!/bin/sh\necho 'ERROR: No matching distribution found for hdrhistogram>=0.10.3' >&2; exit 1\n")
    pip.chmod(0o755)
    sh("mount -t tmpfs none /var/lib/apt/lists; : >/var/lib/dpkg/status")
    install = {"ansible.builtin.include_role": {"name": "dataplane.bench.tg_python", "tasks_from": "install"}}
    outcome = play_tasks(tmp_path, [install], tg_python_dir=str(tmp_path / "venv"))
    assert "cannot install the packages gcc, libc6-dev, python3-dev: " in outcome.output
