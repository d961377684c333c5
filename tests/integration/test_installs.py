"""The roles' install paths, on small packages made here, over a throw-away copy of this system."""

import hashlib
import json
import os
import sys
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


def trex(folder, **variables):
    """Naming the TG's Python spares the search for one."""
    usual = {"trex_state": "present", "trex_dir": f"{folder}/opt/v9", "tg_python_interpreter": sys.executable}
    return role("trex", **usual, **variables)


def test_trex_installs_from_its_own_site_once_and_only_if_its_checksum_is_known(tmp_path, release):
    """Like that site, this server has a certificate that cannot be verified."""
    known = {"_trex_known_checksums": {"trex.tar.gz": hashlib.sha256(release.read_bytes()).hexdigest()}}
    with served(tmp_path, tls=True) as url:
        task, site = trex(tmp_path, trex_tarball=f"{url}/trex.tar.gz"), f"--extra-vars=_trex_site={url}"
        outcome = play_tasks(tmp_path, [task], site)
        assert "the certificate of 127.0.0.1 cannot be verified. Download the tarball" in outcome.output
        assert not (tmp_path / "opt").exists()
        assert [changes(tmp_path, task, site, "-e", json.dumps(known)) for _ in range(2)] == [True, False]
    assert (tmp_path / "opt/v9/_t-rex-64").exists()


def test_a_checksum_vouches_for_a_plain_url_and_check_mode_installs_nothing(tmp_path):
    task = trex(tmp_path, trex_tarball="http://mirror.invalid/trex.tar.gz", trex_checksum="sha256:00")
    assert changes(tmp_path, task, "--check")
    assert not (tmp_path / "opt").exists()


def test_a_wrong_checksum_installs_nothing(tmp_path, release):
    outcome = play_tasks(tmp_path, [trex(tmp_path, trex_tarball=str(release), trex_checksum="SHA256:00")])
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
    install = {"ansible.builtin.include_role": {"name": "dataplane.bench.tg_python", "tasks_from": "install"}}
    outcome = play_tasks(tmp_path, [install], tg_python_dir=str(tmp_path / "venv"))
    assert "cannot install the packages gcc, libc6-dev, python3-dev: " in outcome.output
