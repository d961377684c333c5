"""Frames as scapy sees them: built from a block's description, and compared with one."""

from __future__ import annotations

import ipaddress
import time
from typing import Any

from scapy.config import conf
from scapy.contrib import geneve, gtp  # noqa: F401  Importing a layer is what makes scapy know it.
from scapy.layers import dhcp, dhcp6, ipsec, vxlan  # noqa: F401
from scapy.layers.inet import IP, UDP
from scapy.layers.l2 import Ether

from ...module_utils.errors import BenchError, unknown
from ...module_utils.values import mapping

Packet = Any
Layer = tuple[str, dict[str, Any]]
"""A scapy class's name, and values of its fields. A list of values allows any of them, and None any at all."""

_CIPHERS = {"gcm": "AES-GCM", "cbc": "AES-CBC", "ctr": "AES-CTR", "nul": "AES-NULL-GMAC", "": "NULL"}
_INTEGRITY = {"none": "NULL", "sha1-96": "HMAC-SHA1-96", "sha-256-128": "SHA2-256-128", "sha-512-256": "SHA2-512-256"}


def read_layers(value: object, what: str) -> list[Layer]:
    """Read a list such as `[IP: {ttl: 3}, GRE]`."""
    if not isinstance(value, list):
        raise BenchError(f"{what} must be a list of scapy layers")
    layers = []
    for item in value:
        for name, fields in mapping({item: {}} if isinstance(item, str) else item, what).items():
            known = [field.name for field in _class(name, what).fields_desc]
            layers.append((name, mapping(fields, f"{what}.{name}", known)))
    return layers


def _class(name: str, what: str = "a frame") -> Any:
    classes = {layer.__name__: layer for layer in conf.layers}
    if name not in classes:
        raise unknown(f"layer in {what}", name, classes)
    return classes[name]


def build(layers: list[Layer]) -> Packet:
    packet = None
    for name, fields in layers:
        layer = _class(name)(**({"sport": fields.get("dport", 0)} if name == "UDP" else {}) | _scapy_values(fields))
        packet = layer if packet is None else packet / layer
    return packet


def _scapy_values(fields: dict[str, Any]) -> dict[str, Any]:
    """DHCP options are tuples, and one given by its number takes bytes."""
    options = [
        option
        if isinstance(option, str)
        else (option[0], octets(option[1]) if isinstance(option[0], int) else option[1])
        for option in fields.get("options", ())
    ]
    return {**fields, "options": options} if options else fields


def octets(text: str) -> bytes:
    """Read hexadecimal bytes and IP addresses, with spaces between them."""
    return b"".join(bytes.fromhex(w) if w.isalnum() else ipaddress.ip_address(w).packed for w in str(text).split())


def dissect(packet: Packet) -> list[Layer]:
    """Return every field, but for the checksums that will be computed again."""
    return [
        (type(layer).__name__, {k: v for k, v in layer.fields.items() if k != "chksum" and v != []})
        for layer in packet.iterpayloads()
    ]


def difference(packet: Packet, expected: list[Layer]) -> str | None:
    """Say how a frame departs from the layers that it should begin with."""
    found = list(packet.iterpayloads())
    names, wanted = [type(layer).__name__ for layer in found], [name for name, _ in expected]
    if names[: len(wanted)] != wanted:
        return f"it is {'/'.join(names)}, not {'/'.join(wanted)}"
    for layer, (name, fields) in zip(found, expected, strict=False):
        for key, value in fields.items():
            field, actual = layer.get_field(key), layer.getfieldval(key)
            allowed = value if isinstance(value, list) and not field.islist else [value]
            if value is not None and actual not in [field.any2i(layer, each) for each in allowed]:
                return f"{name}.{key} is {actual}, not {' or '.join(map(str, allowed))}"
    return _bad_checksum(packet)


def _bad_checksum(packet: Packet) -> str | None:
    for index, layer in enumerate(packet.iterpayloads()):
        if type(layer) in (IP, UDP) and layer.chksum:
            again = packet.copy()
            del again.getlayer(index).chksum
            if Ether(bytes(again)).getlayer(index).chksum != layer.chksum:
                return f"its {type(layer).__name__} checksum is wrong"
    return None


class Esp:
    """Tunnel mode is transport mode around an IP-in-IP header, so one form serves for both."""

    def __init__(self, spec: dict[str, Any]) -> None:
        cipher = _CIPHERS[spec["cipher"][4:7]]
        salt = bytes(0 if cipher in ("AES-CBC", "NULL") else 4)
        keys: dict[str, Any] = {
            "crypt_key": bytes.fromhex(spec["key"]) + salt,
            "auth_key": bytes.fromhex(spec["integrity_key"]),
        }
        keys |= {"crypt_algo": cipher, "auth_algo": _INTEGRITY[spec["integrity"]]}
        keys["nat_t_header"] = UDP(sport=4500, dport=4500) if spec["udp"] else None
        # Numbered by the clock, to be ahead of the replay window of a DUT that was checked before.
        keys["seq_num"] = int(time.time() * 100) % 2**31
        self._in, self._out = (ipsec.SecurityAssociation(ipsec.ESP, spi, **keys) for spi in spec["spis"])

    def seal(self, frame: Packet) -> Packet:
        return Ether(src=frame.src, dst=frame.dst) / self._out.encrypt(IP(bytes(frame.payload)))

    def open(self, frame: Packet) -> Packet | None:
        """Return the frame decrypted, or None if it is not ESP under our key."""
        if ipsec.ESP not in frame or (UDP in frame) != bool(self._in.nat_t_header):
            return None
        outer = frame[IP]
        bare = IP(src=outer.src, dst=outer.dst) / ipsec.ESP(bytes(frame[ipsec.ESP]))
        try:
            return Ether(bytes(Ether(src=frame.src, dst=frame.dst) / self._in.decrypt(IP(bytes(bare)))))
        except (ipsec.IPSecIntegrityError, TypeError, ValueError):  # TypeError is scapy's word for another SPI.
            return None
