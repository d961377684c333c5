"""The rate limit of the embedded lab."""

import socket
import subprocess
import time

import pytest
from ansible_collections.dataplane.bench.plugins.plugin_utils.run.lab import _tg_port

from tests.support.namespace import cable

EVERY_PROTOCOL = socket.htons(0x0003)
MACS = bytes.fromhex("020000000002 020000000001")
PACKET = bytes.fromhex("88b5") + bytes(range(50))


@pytest.mark.parametrize("tag", [b"", bytes.fromhex("8100 000a")], ids=["plain", "tagged"])
def test_the_policer_passes_frames_whole_and_drops_those_over_its_rate(network, tag):
    cable("cable0", "far")
    subprocess.run(["sh", "-ec", "\n".join(_tg_port("port0", "cable0", "spare0", 1500, 100))], check=True)
    with (
        socket.socket(socket.AF_PACKET, socket.SOCK_RAW) as sender,
        socket.socket(socket.AF_PACKET, socket.SOCK_RAW, EVERY_PROTOCOL) as receiver,
    ):
        sender.bind(("port0", 0))
        receiver.bind(("far", 0x0003))
        receiver.settimeout(0.2)
        started, received = time.monotonic(), []
        for _ in range(100):
            sender.send(MACS + tag + PACKET)
        allowed = 6 + 50 * (time.monotonic() - started)
        with pytest.raises(TimeoutError):
            while True:
                received.append(receiver.recv(2000))
    ours = [frame for frame in received if frame.endswith(PACKET[-20:])]
    assert set(ours) == {MACS + PACKET}  # The kernel keeps a received frame's tag apart.
    assert len(ours) <= allowed
