import os

import pytest

from tests.support.namespace import private_network, sh


@pytest.fixture
def network():
    if os.geteuid():
        pytest.skip("driving a generator directly needs root")
    with private_network():
        yield


@pytest.fixture
def scratch_system(network):
    """Send every write to /usr, /etc and /var to memory, and leave apt no sources, packages or hooks to slow it."""
    for top in ("usr", "etc", "var"):
        sh(
            f"mkdir -p /run/{top}/upper /run/{top}/work; mount -t overlay x -o"
            f" lowerdir=/{top},upperdir=/run/{top}/upper,workdir=/run/{top}/work /{top}"
        )
    if os.path.exists("/etc/apt"):
        sh("""rm -f /etc/apt/sources.list /etc/apt/sources.list.d/*; mount -t tmpfs none /var/lib/apt/lists
            mount -t tmpfs none /var/lib/dpkg; cd /var/lib/dpkg; mkdir info updates; touch status
            mount -t tmpfs none /etc/apt/apt.conf.d; echo 'Acquire::Retries "0";' >/etc/apt/apt.conf.d/quick""")
