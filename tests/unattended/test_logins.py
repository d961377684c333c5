"""A CSIT-style login: a password for SSH and for sudo, through a jump host."""

import stat

from ansible_collections.dataplane.bench.plugins.module_utils.host.shell import wait_until

from tests.support.namespace import sh
from tests.support.ssh_lab import LIGHT, PASSWORD, USER, ssh_lab


def test_a_password_and_a_jump_host_work_and_nothing_shows_the_password(network, tmp_path):
    with ssh_lab(tmp_path, tg=("west", "east"), dut=("west", "east")) as lab:
        # The DUT answers only the TG, which is the jump host for both.
        lab.cable("inner", "tg", "dut")
        lab.sh("tg", "ip address add 198.19.200.1/24 dev inner")
        lab.sh("dut", "ip address add 198.19.200.2/24 dev inner; ip link delete mgmt")
        sh(f"echo 'Host jump\n HostName {lab.addresses['tg']}\n User root' >> {tmp_path}/ssh_config")
        hosts = {"tg": lab.host("tg", "tg"), "dut": lab.host("dut", "dut") | {"ansible_host": "198.19.200.2"}}
        login = {"ansible_user": USER, "ansible_password": PASSWORD, "ansible_become_password": PASSWORD}
        lab.describe(
            {"pair": hosts},
            **login,
            ansible_become=True,
            ansible_ssh_common_args=f"-F {tmp_path}/ssh_config -o ProxyJump=jump",
            reservation_lease=9,
        )
        options = {"mrr": LIGHT | {"trial_count": 20}}
        run = lab.start(
            "pair", "-vvv", benchmark_tests="eth-l2xcbase", benchmark_methods="mrr", benchmark_options=options
        )
        assert run.await_text("trial 1:"), run.output
        lease = next(lab.file("dut", "/run/dataplane-bench/.leases").glob("*.json"))
        renewed = lease.stat().st_mtime
        for name in lab.machines:
            root = lab.file(name, "/run/dataplane-bench")
            assert (root.stat().st_uid, root.stat().st_mode & 0o022) == (0, 0)
            assert {(path.stat().st_uid, stat.S_IMODE(path.stat().st_mode)) for path in root.iterdir()} == {(0, 0o700)}
        assert wait_until(lambda: lease.stat().st_mtime > renewed, 30)
        outcome = run.finish()
        assert outcome.code == 0, outcome.output
        assert not lab.leftovers()
        written = [path.read_text() for path in outcome.folder.glob("**/*") if path.is_file()]
        assert len(written) >= 6
        assert not any(PASSWORD in text for text in (outcome.output, *written))
