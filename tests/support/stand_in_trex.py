"""A stand-in for a TRex server of API 4.1, for PyPI's client: python -m tests.support.stand_in_trex PORT PORT.

It sends each stream's first frame on real interfaces. It has no field engine and no latency streams.
"""

import base64
import itertools
import json
import socket
import sys
import threading
import time
import zlib
from pathlib import Path

import zmq


class Port:
    def __init__(self, index, interface):
        self.index, self.folder = index, Path("/sys/class/net", interface)
        self.socket = socket.socket(socket.AF_PACKET, socket.SOCK_RAW)
        self.socket.bind((interface, 0))
        self.owner, self.frames, self.sent = "", [], 0
        self.thread, self.stopped = None, threading.Event()

    def status(self):
        mac = (self.folder / "address").read_text().strip()
        layers = {"ether": {"src": mac, "dst": mac, "state": "configured"}, "ipv4": {"state": "none"}}
        attr = {"link": {"up": True}, "speed": 10, "vlan": {"tags": []}, "rx_filter_mode": "hw", "layer_cfg": layers}
        rx_info = {"queue": {"is_active": False}, "grat_arp": {"is_active": False}}
        state = "TX" if self.thread else "STREAMS" if self.frames else "IDLE"
        return {
            "state": state,
            "owner": self.owner,
            "max_stream_id": 0,
            "service": False,
            "attr": attr,
            "rx_info": rx_info,
        }

    def counters(self):
        received = int((self.folder / "statistics/rx_packets").read_text())
        counts = {"opackets": self.sent, "ipackets": received, "obytes": 0, "ibytes": 0, "oerrors": 0, "ierrors": 0}
        rates = dict.fromkeys(("m_total_tx_bps", "m_total_tx_pps", "m_total_rx_bps", "m_total_rx_pps", "m_cpu_util"), 0)
        return {f"{name}-{self.index}": value for name, value in {**counts, **rates}.items()}

    def transmit(self, pps, duration_s):
        started = time.monotonic()
        for number, frame in zip(range(round(pps * duration_s)), itertools.cycle(self.frames)):
            if self.stopped.wait(max(0, started + number / pps - 0.002 - time.monotonic())):
                return
            self.socket.send(frame)
            self.sent += 1


class Server:
    def __init__(self, interfaces):
        self.ports = [Port(index, name) for index, name in enumerate(interfaces)]
        self.rpc, self.publisher = zmq.Context.instance().socket(zmq.REP), zmq.Context.instance().socket(zmq.PUB)
        self.publisher.bind("tcp://127.0.0.1:4500")
        self.rpc.bind("tcp://127.0.0.1:4501")

    def serve(self):
        while True:
            raw = self.rpc.recv()
            request = json.loads(raw if raw[:1] in b"[{" else zlib.decompress(raw[8:]))
            self.rpc.send_json(
                [self.answer(each) for each in request] if isinstance(request, list) else self.answer(request)
            )

    def answer(self, request):
        params = request.get("params") or {}
        port = self.ports[params.get("port_id", 0)]
        if request["method"] == "acquire" and port.owner and not params["force"]:
            return {
                "jsonrpc": "2.0",
                "id": request["id"],
                "error": {"specific_err": f"port is already taken by '{port.owner}'"},
            }
        return {"jsonrpc": "2.0", "id": request["id"], "result": self.call(request["method"], params, port) or {}}

    def call(self, method, params, port):
        match method:
            case "api_sync":
                return {"api_vers": [{"type": "core", "api_h": "handle"}]}
            case "get_version":
                return {"version": "stand-in"}
            case "get_system_info":
                shared = {
                    "driver": "socket",
                    "pci_addr": "N/A",
                    "supp_speeds": [],
                    "is_virtual": True,
                    "rx": {"caps": []},
                }
                return {"port_count": 2, "dp_core_count_per_port": 1, "ports": [{"index": i, **shared} for i in (0, 1)]}
            case "get_port_status":
                return port.status()
            case "get_all_streams":
                return {"streams": {}}
            case "get_active_pgids":
                return {"ids": {"latency": [], "flow_stats": []}}
            case "get_pgid_stats":
                return {"ver_id": {}}
            case "publish_now":
                counters = {name: value for each in self.ports for name, value in each.counters().items()}
                counters |= dict.fromkeys(("m_tx_bps", "m_tx_pps", "m_rx_bps", "m_rx_pps"), 0)
                self.publisher.send_json(
                    {"name": "trex-global", "type": 0, "data": counters, "baseline": params["baseline"]}
                )
                self.publisher.send_json({"name": "trex-barrier", "type": params["key"], "data": {}})
            case "acquire" | "release":
                port.owner = params.get("user", "")
                return "handler"
            case "remove_all_streams":
                port.frames = []
            case "add_stream":
                stream = params["stream"]
                port.frames += [base64.b64decode(stream["packet"]["binary"])] * int(stream["mode"]["rate"]["value"])
            case "start_traffic":
                port.stopped.clear()
                port.thread = threading.Thread(target=port.transmit, args=(params["mul"]["value"], params["duration"]))
                port.thread.start()
                return {"ts": time.time()}
            case "stop_traffic" if port.thread:
                port.stopped.set()
                port.thread.join()
                port.thread = None
        return None


if __name__ == "__main__":
    Server(sys.argv[1:]).serve()
