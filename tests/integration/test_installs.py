"""The roles' install paths, on small packages made here, over a throw-away copy of this system."""

import hashlib
import http.server
import json
import os
import shutil
import subprocess
import tarfile
import threading
from contextlib import contextmanager
from functools import partial

import pytest

from tests.support.generators import PORTS, TREX_DIR
from tests.support.namespace import cable, sh
from tests.support.playbooks import play_tasks

needs_debian = pytest.mark.skipif(not shutil.which("dpkg-deb"), reason="it needs dpkg")


def role(name, **variables):
    return {"ansible.builtin.include_role": {"name": f"dataplane.bench.{name}"}, "vars": variables}


def changes(folder, task, *args):
    outcome = play_tasks(folder, [task], *args)
    assert outcome.code == 0, outcome.output
    return "changed=0" not in outcome.output


@contextmanager
def served(folder):
    with http.server.HTTPServer(
        ("127.0.0.1", 0), partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    ) as server:
        thread = threading.Thread(target=server.serve_forever)
        thread.start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
        thread.join()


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


@pytest.fixture
def scratch_system(network, tmp_path):
    """Send every write to /usr, /etc and /var to memory, and leave apt no sources but ours."""
    for top in ("usr", "etc", "var"):
        sh(
            f"mkdir -p /run/{top}/upper /run/{top}/work; mount -t overlay x -o"
            f" lowerdir=/{top},upperdir=/run/{top}/upper,workdir=/run/{top}/work /{top}"
        )
    sh("rm -f /etc/apt/sources.list /etc/apt/sources.list.d/*")


def vpp_deb(folder, version, note=""):
    """Make a package that, like the real one, ships a sysctl file for hugepages."""
    tree = folder / "tree"
    files = {
        "DEBIAN/control": f"Package: vpp\nVersion: {version}-release\nArchitecture: all\n"
        "Maintainer: none\nDescription: a stand-in\n",
        "DEBIAN/conffiles": "/etc/sysctl.d/80-vpp.conf\n",
        "etc/sysctl.d/80-vpp.conf": "vm.nr_hugepages=1024\n",
        "usr/bin/vpp": f"#!/bin/sh\necho vpp v{version}-release built by nobody # {note}\n",
    }
    for name, text in files.items():
        (tree / name).parent.mkdir(parents=True, exist_ok=True)
        (tree / name).write_text(text)
    (tree / "usr/bin/vpp").chmod(0o755)
    sh(f"dpkg-deb --build {tree} {folder}/vpp_{version}_all.deb")


@needs_debian
def test_vpp_installs_from_local_packages_again_only_if_they_change(tmp_path, scratch_system):
    vpp_deb(tmp_path, "26.06")
    task = role("vpp", vpp_packages=f"{tmp_path}/*.deb")
    assert changes(tmp_path, task, "--check")
    assert not os.path.exists("/usr/bin/vpp")
    assert [changes(tmp_path, task), changes(tmp_path, task)] == [True, False]
    assert "hugepages=" not in sh("cat /etc/sysctl.d/80-vpp.conf")
    assert os.readlink("/etc/systemd/system/vpp.service") == "/dev/null"
    vpp_deb(tmp_path, "26.06", "patched")
    assert changes(tmp_path, task)
    assert "patched" in sh("cat /usr/bin/vpp")


@needs_debian
def test_vpp_installs_the_chosen_release_from_a_signed_repository(tmp_path, scratch_system):
    system = json.loads(sh('. /etc/os-release; echo "[\\"$ID\\", \\"$VERSION_CODENAME\\"]"'))
    archive, index = tmp_path / system[0], f"dists/{system[1]}"
    for version in ("25.10", "26.06"):
        vpp_deb(archive, version)
    sh(f"""cd {archive}; export GNUPGHOME=/run/gnupg; mkdir -m 700 $GNUPGHOME
        binary={index}/main/binary-$(dpkg --print-architecture)
        gpg -q --batch --passphrase '' --quick-generate-key test ed25519; gpg --armor --export > ../gpgkey
        mkdir -p $binary; apt-ftparchive packages . > $binary/Packages
        apt-ftparchive -o APT::FTPArchive::Release::Codename={system[1]} release {index} |
            gpg --clearsign > {index}/InRelease
        gpgconf --kill all""")
    with served(tmp_path) as url:
        assert changes(tmp_path, role("vpp", vpp_repository=url))
        assert "v26.06" in subprocess.check_output(["/usr/bin/vpp"], text=True)
        older = role("vpp", vpp_repository=url, vpp_release=25.10)
        assert [changes(tmp_path, older), changes(tmp_path, older)] == [True, False]
    assert "v25.10" in subprocess.check_output(["/usr/bin/vpp"], text=True)


@needs_debian
def test_a_lab_with_no_internet_installs_from_a_folder_of_packages(tmp_path, scratch_system):
    sh("rm -f /usr/bin/numactl; echo 'deb http://mirror.invalid/debian stable main' > /etc/apt/sources.list")
    for name, needs, path in (("numactl", "Depends: libneeded\n", "bin/numactl"), ("libneeded", "", "lib/needed")):
        sh(f"mkdir -p {tmp_path}/debs {tmp_path}/{name}/DEBIAN; install -D /bin/true {tmp_path}/{name}/usr/{path}")
        control = f"Package: {name}\nVersion: 99\nArchitecture: all\n{needs}Maintainer: none\nDescription: a stand-in\n"
        (tmp_path / name / "DEBIAN/control").write_text(control)
        sh(f"dpkg-deb --build {tmp_path}/{name} {tmp_path}/debs")
    vpp_deb(tmp_path / "debs", "26.06")
    task = role("packages", packages_programs=["numactl"], packages_dir=f"{tmp_path}/debs")
    assert [changes(tmp_path, task), changes(tmp_path, task)] == [True, False]
    assert os.path.exists("/usr/lib/needed")
    assert not os.path.exists("/usr/bin/vpp")
