"""A stand-in for a TRex server of API 4.1, for PyPI's client: python -m tests.support.stand_in_trex PORT PORT.

Its cores wake apart and stretch a trial as `trex_model` says, and it has the faults of `Machine`. It sends each
stream's first frame, on real interfaces or, with none, over a cable in memory. Only that cable carries latency.
"""

import base64
import json
import math
import socket
import sys
import threading
import time
import zlib
from collections import Counter
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import yaml
import zmq

from tests.support.trex_model import Stream, Transmission, bytes_sent, scaled, wake_delays

FCS_BYTES, ETH_P_ALL, SO_RCVBUFFORCE = 4, 3, 33
CABLE_US = 25
RECORDED = yaml.safe_load((Path(__file__).parents[1] / "samples/trex/latency_four_cores.yml").read_text())
EMPTY_HDR_HISTOGRAM = RECORDED["latency"][0]["latency"]["hdrh"]


@dataclass(frozen=True)
class Machine:
    cores: int = 2
    driver: str = "socket"
    max_pps: float = math.inf  # Of one port.
    cuts_frames: bool = False  # An E810 on the vector path.
    rx_wraps_after: float = math.inf  # Frames until the E810's 32-bit register wraps.
    hardware_filter: bool = False  # Latency frames are found by their outer IP header.
    tunnel: bool = False  # The DUT changes that header.


class Port:
    """Subclasses carry its frames."""

    def __init__(self, index, machine, mac):
        self.index, self.machine, self.mac, self.dst_mac = index, machine, mac, mac
        self.owner, self.service, self.streams = "", False, {}
        self.transmission, self.running, self.done, self.idle_since = None, [], [], time.monotonic()
        self.counts, self.latency_sent, self.captured = Counter(), Counter(), None

    def status(self):
        layers = {"ether": {"src": self.mac, "dst": self.dst_mac, "state": "configured"}, "ipv4": {"state": "none"}}
        attr = {"link": {"up": True}, "speed": 10, "vlan": {"tags": []}, "rx_filter_mode": "hw", "layer_cfg": layers}
        return {
            "state": "TX" if self.transmission else "STREAMS" if self.streams else "IDLE",
            "owner": self.owner,
            "max_stream_id": max(self.streams, default=0),
            "service": self.service,
            "attr": attr,
            "rx_info": {"queue": {"is_active": False}, "grat_arp": {"is_active": False}},
        }

    def start(self, total_pps, duration_s):
        now = time.monotonic()
        self.running = [self._stream(described) for described in self.streams.values()]
        self.done = [0] * len(self.running)
        self.transmission = Transmission(
            rates_pps=scaled(self.running, total_pps),
            core_starts=[now + delay for delay in wake_delays(self.machine.cores, now - self.idle_since)],
            duration_s=duration_s,
            max_pps=self.machine.max_pps,
        )

    def stop(self):
        self.advance()
        self.transmission, self.idle_since = None, time.monotonic()

    def advance(self):
        """Send what has become due."""
        if not self.transmission:
            return
        due = self.transmission.sent(time.monotonic())
        for stream, total, before in zip(self.running, due, self.done, strict=True):
            count = total - before
            frame = bytes_sent(stream, self.machine.cuts_frames)
            self.counts.update(opackets=count, obytes=count * (len(frame) + FCS_BYTES))
            self.latency_sent[stream.latency_group] += count
            self.note("TX", frame, count)
            self.carry(frame, count)
        self.done = due

    def note(self, origin, frame, count):
        if self.captured is not None:
            binary = base64.b64encode(frame).decode()
            self.captured += [{"port": self.index, "origin": origin, "binary": binary, "ts": 0} for _ in range(count)]

    def begin_capture(self):
        self.captured = []

    def captured_so_far(self):
        return len(self.captured)

    def end_capture(self):
        captured, self.captured = self.captured, None
        return captured

    def counters(self):
        counts = {
            name: self.counts[name] for name in ("opackets", "obytes", "ipackets", "ibytes", "oerrors", "ierrors")
        }
        if counts["ipackets"] >= self.machine.rx_wraps_after:
            counts["ipackets"] = (counts["ipackets"] - 2**32) % 2**64
            counts["ibytes"] = (counts["ibytes"] - FCS_BYTES * 2**32) % 2**64
        rates = dict.fromkeys(("m_total_tx_bps", "m_total_tx_pps", "m_total_rx_bps", "m_total_rx_pps", "m_cpu_util"), 0)
        return {f"{name}-{self.index}": value for name, value in {**counts, **rates}.items()}

    def _stream(self, described):
        frame = base64.b64decode(described["packet"]["binary"])
        if not described["flags"] & 0b110:  # The frame names no destination of its own.
            frame = bytes.fromhex(self.dst_mac.replace(":", "")) + frame[6:]
        return Stream(
            frame=frame,
            pps=described["mode"]["rate"]["value"],
            latency_group=described["flow_stats"].get("stream_id"),
            has_field_engine=bool(described["vm"].get("instructions")),
        )


class PortInMemory(Port):
    peer = None

    def carry(self, frame, count):
        self.peer.counts.update(ipackets=count, ibytes=count * (len(frame) + FCS_BYTES))
        self.peer.note("RX", frame, count)


class PortOnInterface(Port):
    def __init__(self, index, machine, interface):
        self.interface, self.folder = interface, Path("/sys/class/net", interface)
        super().__init__(index, machine, (self.folder / "address").read_text().strip())
        self.socket = socket.socket(socket.AF_PACKET, socket.SOCK_RAW)
        self.socket.bind((interface, 0))

    def carry(self, frame, count):
        for _ in range(count):
            self.socket.send(frame)

    def begin_capture(self):
        super().begin_capture()
        self.tap = socket.socket(socket.AF_PACKET, socket.SOCK_RAW | socket.SOCK_NONBLOCK)
        self.tap.setsockopt(socket.SOL_SOCKET, SO_RCVBUFFORCE, 1 << 25)
        self.tap.bind((self.interface, ETH_P_ALL))

    def captured_so_far(self):
        with suppress(BlockingIOError):
            while True:
                frame, (_, _, kind, *_) = self.tap.recvfrom(10000)
                if kind != socket.PACKET_OUTGOING:
                    self.note("RX", frame, 1)
        return super().captured_so_far()

    def end_capture(self):
        with self.tap:
            self.captured_so_far()
        return super().end_capture()

    def counters(self):
        frames, octets = (int((self.folder / f"statistics/rx_{name}").read_text()) for name in ("packets", "bytes"))
        self.counts["ipackets"], self.counts["ibytes"] = frames, octets + FCS_BYTES * frames
        return super().counters()


class Server:
    def __init__(self, machine, interfaces=(), rpc_port="*", publisher_port="*"):
        self.machine, self.fetchable, self.streams_added, self.ending = machine, [], 0, False
        if interfaces:
            self.ports = [PortOnInterface(index, machine, name) for index, name in enumerate(interfaces)]
        else:
            self.ports = [PortInMemory(index, machine, f"02:00:00:00:00:0{index + 1}") for index in (0, 1)]
            self.ports[0].peer, self.ports[1].peer = reversed(self.ports)
        for port, other in zip(self.ports, reversed(self.ports), strict=True):
            port.dst_mac = other.mac
        self.rpc, self.publisher = zmq.Context.instance().socket(zmq.REP), zmq.Context.instance().socket(zmq.PUB)
        self.publisher.bind(f"tcp://127.0.0.1:{publisher_port}")
        self.rpc.bind(f"tcp://127.0.0.1:{rpc_port}")

    def serve(self):
        with self.rpc, self.publisher:
            while not self.ending:
                asked = self.rpc.poll(timeout=1 if any(port.transmission for port in self.ports) else 20)
                for port in self.ports:
                    port.advance()
                if asked:
                    raw = self.rpc.recv()
                    request = json.loads(raw if raw[:1] in b"[{" else zlib.decompress(raw[8:]))
                    is_batch = isinstance(request, list)
                    self.rpc.send_json([self.answer(each) for each in request] if is_batch else self.answer(request))

    def answer(self, request):
        params = request.get("params") or {}
        port = self.ports[params.get("port_id", 0)]
        reply = {"jsonrpc": "2.0", "id": request["id"]}
        if request["method"] == "acquire" and port.owner and not params["force"]:
            return {**reply, "error": {"specific_err": f"port is already taken by '{port.owner}'"}}
        return {**reply, "result": self.call(request["method"], params, port) or {}}

    def call(self, method, params, port):
        match method:
            case "api_sync":
                return {"api_vers": [{"type": "core", "api_h": "handle"}]}
            case "get_version":
                return {"version": "stand-in"}
            case "get_system_info":
                return self.system_info()
            case "get_port_status":
                return port.status()
            case "get_all_streams":
                return {"streams": {}}
            case "get_active_pgids":
                return {"ids": {"latency": [], "flow_stats": []}}
            case "get_pgid_stats":
                return self.latency_stats()
            case "publish_now":
                self.publish(params)
            case "capture":
                return self.capture(params)
            case "acquire" | "release":
                port.owner = params.get("user", "")
                return "handler"
            case "service":
                port.service = params["enabled"]
            case "set_l2":
                port.dst_mac = params["dst_mac"]
            case "remove_all_streams":
                port.streams.clear()
            case "remove_stream":
                del port.streams[params["stream_id"]]
            case "add_stream":
                self.streams_added += 1
                port.streams[params["stream_id"]] = {**params["stream"], "version": self.streams_added}
                port.latency_sent.clear()
            case "start_traffic":
                port.start(params["mul"]["value"], params["duration"])
                return {"ts": time.time()}
            case "stop_traffic":
                port.stop()
        return None

    def system_info(self):
        shared = {"driver": self.machine.driver, "pci_addr": "N/A", "supp_speeds": [], "rx": {"caps": []}}
        return {
            "port_count": 2,
            "dp_core_count_per_port": self.machine.cores,
            "is_multiqueue_mode": self.machine.cores > 1 and not self.machine.hardware_filter,
            "ports": [{"index": index, "is_virtual": True, **shared} for index in (0, 1)],
        }

    def publish(self, params):
        counters = {name: value for each in self.ports for name, value in each.counters().items()}
        counters |= dict.fromkeys(("m_tx_bps", "m_tx_pps", "m_rx_bps", "m_rx_pps"), 0)
        self.publisher.send_json({"name": "trex-global", "type": 0, "data": counters, "baseline": params["baseline"]})
        self.publisher.send_json({"name": "trex-barrier", "type": params["key"], "data": {}})

    def latency_stats(self):
        """The HDR histogram is empty, as where several cores receive. PyPI's client drops it in any case."""
        stats = {"ver_id": {}, "latency": {}, "flow_stats": {}}
        for port in self.ports:
            for stream in port.streams.values():
                if (group := stream["flow_stats"].get("stream_id")) is None:
                    continue
                sent = port.latency_sent[group]
                seen = 0 if self.machine.hardware_filter and self.machine.tunnel else sent
                histogram = {"histogram": {CABLE_US // 10 * 10: seen}} if seen else {}
                counts = dict.fromkeys(("rb", "tb", "rbs", "rps", "tbs", "tps"), 0) | {"tp": sent, "rp": seen}
                stats["ver_id"][group] = stream["version"]
                stats["latency"][group] = {"lat": {"total_max": CABLE_US, "hdrh": EMPTY_HDR_HISTOGRAM, **histogram}}
                stats["flow_stats"][group] = {name: {port.index: count} for name, count in counts.items()}
        return stats

    def capture(self, params):
        match params["command"]:
            case "start":
                for port in self.ports:
                    port.begin_capture()
                return {"capture_id": 1, "start_ts": 0}
            case "status":
                return [{"id": 1, "count": sum(port.captured_so_far() for port in self.ports)}]
            case "stop":
                self.fetchable = [frame for port in self.ports for frame in port.end_capture()]
                return {"pkt_count": len(self.fetchable)}
            case "fetch":
                frames, self.fetchable = self.fetchable[: params["pkt_limit"]], self.fetchable[params["pkt_limit"] :]
                return {"pkts": frames, "pending": len(self.fetchable), "start_ts": 0}
        return None


@contextmanager
def stand_in(machine):
    """Serve from a thread, over the cable in memory, and yield the generator's options."""
    server = Server(machine)
    rpc, publisher = (int(each.last_endpoint.rpartition(b":")[2]) for each in (server.rpc, server.publisher))
    thread = threading.Thread(target=server.serve)
    thread.start()
    try:
        yield {"type": "trex", "rpc_port": rpc, "publisher_port": publisher}
    finally:
        server.ending = True
        thread.join()


if __name__ == "__main__":
    Server(Machine(), sys.argv[1:], rpc_port=4501, publisher_port=4500).serve()
