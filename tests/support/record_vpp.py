"""Record what the real VPP answers, for the tests that run without it. It needs root and VPP_PREFIX.

python -m tests.support.record_vpp
"""

import re
import socket
import time
from contextlib import contextmanager

from ansible_collections.dataplane.bench.plugins.module_utils.duts.vpp import VppDut
from scapy.layers.inet import IP
from scapy.layers.l2 import Ether

from tests.support.namespace import private_network
from tests.support.playbooks import ROOT
from tests.support.services import controlled, spec_for

RECORDED = ROOT / "tests/recorded/vpp"
TEST = "ethip4udp-ip4base-iacl1sl-10kflows"
FRAMES = (300, 200)  # Into each side.
SHOWN = ("version", "threads", "interface rx-placement", "runtime", "errors")
SHOWN += tuple(f"{what} side{side}" for what in ("interface", "hardware-interfaces") for side in (0, 1))
SCRIPTS = {
    "accepted": ["create loopback interface", "ip route add count 10 240.0.0.1/32 via drop", "set acl-plugin acl deny"],
    "rejected-command": ["set interface stat side0 sideways"],
    "rejected-interface": ["set interface state side7 up"],
    "rejected-plugin": ["det44 plugin enable"],
    "rejected-address": ["set interface ip address side1 198.18.0.1/24"],
    "rejected-mtu": ["set interface mtu 9032 side0"],
    "rejected-port": ["create interface af_xdp host-if absent name side2 num-rx-queues all"],
    "accepted-switching": ["set interface promiscuous on side0", "set interface promiscuous off side0"],
}


def file_name(command):
    return re.sub(r"\W+", "-", command) + ".txt"


def send(spec):
    hosts = ("198.18.128.2", "198.19.128.2")
    for side, port in enumerate(spec["startup"]["ports"]):
        frame = Ether(src=port["peer_mac"], dst=port["mac"]) / IP(src=hosts[side], dst=hosts[1 - side], proto=61)
        with socket.socket(socket.AF_PACKET, socket.SOCK_RAW) as sock:
            sock.bind((f"far-p{side}", 0))
            for _ in range(FRAMES[side]):
                sock.send(bytes(frame / bytes(26)))
                time.sleep(0.001)
    time.sleep(1)


@contextmanager
def running(driver):
    with private_network(), controlled() as (control, folder):
        spec = spec_for(TEST, "vpp")
        spec["startup"]["driver"] = driver
        spec["startup"]["file"] = spec["startup"]["file"].replace("af_packet_plugin", f"{driver}_plugin")
        for index, port in enumerate(spec["startup"]["ports"]):
            port["mac"] = f"02:00:00:00:00:0{index + 1}"
        control.apply(spec, restart=True)
        yield VppDut(folder, spec)


def record(driver):
    folder = RECORDED / driver
    folder.mkdir(parents=True, exist_ok=True)
    with running(driver) as vpp:
        (folder / "log-of-start.txt").write_text(vpp.daemon.log.read_text())
        send(vpp.spec)
        for command in (f"show {what}" for what in SHOWN):
            (folder / file_name(command)).write_text(vpp.show(command))
        for name, commands in SCRIPTS.items() if driver == "af_xdp" else ():
            (folder / file_name(name)).write_text(vpp.answer_to(commands))


if __name__ == "__main__":
    for each in ("af_packet", "af_xdp"):
        record(each)
