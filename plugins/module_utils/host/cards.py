"""The one table of what differs between network cards.

A `Card` is a model: its limits and its PCI IDs. Cards that share a driver share a `Family`, which holds how they
behave. The values were read in the sources of DPDK, VPP and TRex, and the limits are those that CSIT uses.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

WIRE_OVERHEAD_BYTES = 20
NO_MPPS_LIMIT = 1e4


@dataclass(frozen=True)
class Rss:
    """What a card hashes to choose a receive queue. It reads the outer headers only."""

    addresses: bool = True
    udp_ports: bool = True
    tcp_ports: bool = True
    toeplitz: bool = True
    key: str | None = None  # Its first 40 bytes, if the driver does not draw a new one at each start.
    table_size: int = 128  # The entries of the redirection table, which name the queues in turn.


NO_RSS = Rss(addresses=False, udp_ports=False, tcp_ports=False)
_WITHOUT_UDP_PORTS = Rss(udp_ports=False)
_OLDER_INTEL_RSS = Rss(key="6d5a56da255b0ec24167253d43a38fb0d0ca2bcbae7b30b477cb2da38030f20c6a42b73bbeac01fa")
_I40E_RSS = Rss(key="4439796bb54c5023b675ea5b124f9f30b8a2c03ddfdc4d02a08c9b334af64a4c05c6fa343958d855", table_size=512)
_MLX5_RSS = Rss(key="2cc681d15bdbf4f7fca28319db1a3e946b9e38d92c9c03d1ad9944a7d9563d59063c25f3fc1fdc2a", table_size=512)
_RDMA_RSS = replace(_MLX5_RSS, udp_ports=False)  # VPP's own driver asks for addresses and TCP ports.


@dataclass(frozen=True)
class LldpFlag:
    """The private flag of ethtool that stops the firmware's own LLDP frames, with its two values."""

    name: str
    quiet: str
    usual: str


@dataclass(frozen=True)
class Trex:
    """How TRex behaves on a family."""

    # The card picks out latency frames by their outer IP header, and TRex only counts the rest. Without such a
    # filter, or with --software, TRex's cores receive and read every frame.
    hardware_filter: bool = False
    filter_sees_vlan: bool = True
    filter_works: bool = True  # An E810's reads the DSCP bits only, and misses TRex's mark (trex-core issue 932).
    most_cores: int | None = None  # Each core that sends needs a queue, and TRex keeps two more.
    counts_bytes_exactly: bool = False  # Its byte counters include each frame's FCS exactly once.
    # It must be told the MTU, or it asks for one that the card refuses (trex-core issue 1204).
    needs_port_mtu: bool = False
    # It sends only the first buffer of a frame that its field engine splits in two (trex-core issue 1205).
    sends_first_segment_only: bool = False
    # The width of the card's count of received frames, where TRex lets it wrap (trex-core issue 1083).
    rx_counter_bits: int = 64
    # It needs the card's other ports to be out of the kernel's hands (trex-core issue 413).
    needs_whole_card: bool = False
    arguments: tuple[str, ...] = ()
    max_read_request_bytes: int | None = None  # The PCIe setting that its launcher makes.


@dataclass(frozen=True)
class Family:
    """The cards of one driver."""

    kernel_drivers: tuple[str, ...] = ()
    dpdk_drivers: tuple[str, ...] = ()
    bifurcated: bool = False  # DPDK works beside the kernel's driver, so the card must never go to vfio-pci.
    mlx5: bool = False  # DPDK's mlx5 driver and VPP's rdma driver can drive it.
    iavf: bool = False  # VPP's iavf driver can drive its VFs.
    bridges: bool = True  # It can receive frames for other MAC addresses than its own, and VLAN tags.
    max_mtu: int | None = None
    max_rx_queues: int | None = None
    needs_scatter: bool = False  # A frame larger than one buffer is refused unless scattered receive is asked for.
    counts_each_queue: bool = True  # DPDK's statistics tell its receive queues apart.
    dpdk_rss: Rss = Rss()
    kernel_rss: Rss = Rss()
    lldp: LldpFlag | None = None
    firmware: str | None = None  # A file under /lib/firmware, which DPDK can read only uncompressed.
    libraries: tuple[str, ...] = ()
    rdma_driver: str | None = None  # While this driver is bound, the number of queues cannot be changed.
    trex: Trex = Trex()

    def rss(self, driver: str) -> Rss:
        """Return what is hashed under one of the values of `benchmark_drivers`."""
        if driver == "rdma":
            return _RDMA_RSS
        if driver == "iavf":
            return replace(_I40E_RSS, table_size=64)
        if driver in ("vfio-pci", "mlx5"):
            return self.dpdk_rss
        return self.kernel_rss


UNKNOWN = Family()
IXGBE = Family(
    kernel_drivers=("ixgbe",),
    dpdk_drivers=("net_ixgbe",),
    dpdk_rss=_OLDER_INTEL_RSS,
    max_mtu=9710,
    max_rx_queues=16,
    counts_each_queue=False,
    kernel_rss=_WITHOUT_UDP_PORTS,
    trex=Trex(hardware_filter=True, filter_sees_vlan=False, counts_bytes_exactly=True),
)
IXGBE_VF = Family(
    kernel_drivers=("ixgbevf",),
    dpdk_drivers=("net_ixgbe_vf",),
    max_mtu=9710,
    max_rx_queues=4,
    counts_each_queue=False,
    trex=Trex(most_cores=2),
    kernel_rss=_WITHOUT_UDP_PORTS,
)
I40E = Family(
    kernel_drivers=("i40e",),
    dpdk_drivers=("net_i40e",),
    dpdk_rss=_I40E_RSS,
    iavf=True,
    max_mtu=9702,
    lldp=LldpFlag(name="disable-fw-lldp", quiet="on", usual="off"),
    trex=Trex(hardware_filter=True, needs_whole_card=True, counts_bytes_exactly=True),
)
ICE = Family(
    kernel_drivers=("ice",),
    dpdk_drivers=("net_ice",),
    iavf=True,
    max_mtu=9702,
    lldp=LldpFlag(name="fw-lldp-agent", quiet="off", usual="on"),
    firmware="intel/ice/ddp/ice.pkg",
    rdma_driver="irdma",
    trex=Trex(
        hardware_filter=True,
        filter_works=False,
        sends_first_segment_only=True,
        rx_counter_bits=32,
        counts_bytes_exactly=True,
    ),
)
IAVF = Family(
    kernel_drivers=("iavf", "i40evf"),
    dpdk_drivers=("net_iavf", "net_i40e_vf"),
    iavf=True,
    max_mtu=9702,
    max_rx_queues=16,
    trex=Trex(most_cores=14),
)
IGB = Family(
    kernel_drivers=("igb",),
    dpdk_drivers=("net_e1000_igb",),
    dpdk_rss=_OLDER_INTEL_RSS,
    max_mtu=9216,
    max_rx_queues=8,
    counts_each_queue=False,
    kernel_rss=_WITHOUT_UDP_PORTS,
    trex=Trex(hardware_filter=True, most_cores=2),
)
IGC = Family(
    kernel_drivers=("igc",),
    dpdk_drivers=("net_igc",),
    dpdk_rss=_OLDER_INTEL_RSS,
    max_mtu=9216,
    max_rx_queues=4,
    trex=Trex(most_cores=2),
    kernel_rss=_WITHOUT_UDP_PORTS,
)
E1000 = Family(
    kernel_drivers=("e1000", "e1000e"),
    dpdk_drivers=("net_e1000_em",),
    max_rx_queues=1,
    dpdk_rss=NO_RSS,
    kernel_rss=NO_RSS,
    trex=Trex(most_cores=1),
)
MLX5 = Family(
    kernel_drivers=("mlx5_core",),
    dpdk_drivers=("mlx5_pci", "net_mlx5"),
    bifurcated=True,
    mlx5=True,
    dpdk_rss=_MLX5_RSS,
    max_mtu=9978,
    needs_scatter=True,
    libraries=("libibverbs.so.1", "libmlx5.so.1"),
    # Some of these cards count the FCS of a received frame and some do not. TRex adds one for all of them.
    trex=Trex(
        hardware_filter=True,
        needs_port_mtu=True,
        arguments=("--mlx5-so",),
        max_read_request_bytes=4096,
    ),
)
MLX4 = Family(
    kernel_drivers=("mlx4_core", "mlx4_en"),
    dpdk_drivers=("net_mlx4",),
    bifurcated=True,
    trex=Trex(arguments=("--mlx4-so",)),
)
MANA = Family(
    kernel_drivers=("mana",),
    dpdk_drivers=("net_mana",),
    bifurcated=True,
    bridges=False,
    trex=Trex(arguments=("--mana-so",)),
)
# A VPC carries an MTU of 9001. An instance has from 8 to 32 queues.
ENA = Family(
    kernel_drivers=("ena",),
    dpdk_drivers=("net_ena",),
    bridges=False,
    max_mtu=9001,
    max_rx_queues=32,
    trex=Trex(most_cores=6),
)
# VPP never asks virtio for RSS. The hypervisor chooses the queue.
VIRTIO = Family(
    kernel_drivers=("virtio-pci", "virtio_net"),
    dpdk_drivers=("net_virtio",),
    needs_scatter=True,
    dpdk_rss=NO_RSS,
    kernel_rss=NO_RSS,
    trex=Trex(most_cores=1),
)
VETH = Family(kernel_drivers=("veth",), dpdk_drivers=("net_af_packet",), kernel_rss=Rss(toeplitz=False))
FAMILIES = (IXGBE, IXGBE_VF, I40E, ICE, IAVF, IGB, IGC, E1000, MLX5, MLX4, MANA, ENA, VIRTIO, VETH)


@dataclass(frozen=True)
class Card:
    """A model. A speed of 0 is not known until the inventory or the link says it."""

    name: str
    family: Family
    link_gbps: float = 0
    gbps: float = 0  # What one port carries while its twin does the same.
    mpps: float = NO_MPPS_LIMIT
    pci_ids: tuple[str, ...] = ()

    def at_speed(self, gbps: float) -> Card:
        return replace(self, link_gbps=gbps, gbps=gbps)

    def max_pps(self, frame_bytes: float) -> float:
        return min(self.mpps * 1e6, self.gbps * 1e9 / (8 * (frame_bytes + WIRE_OVERHEAD_BYTES)))


def _ids(vendor: str, devices: str) -> tuple[str, ...]:
    return tuple(f"{vendor}:{device}" for device in devices.split())


def _intel(devices: str) -> tuple[str, ...]:
    return _ids("8086", devices)


def _mellanox(devices: str) -> tuple[str, ...]:
    return _ids("15b3", devices)


_ENA_IDS = _ids("1d0f", "ec20 ec21")
# fmt: off
_CARDS = (
    #    name       family  link  Gbps  Mpps
    Card("x520",    IXGBE,  10,   10,   14.880952,  _intel("10f7 10f8 10f9 10fb 10fc 1507 1514 1517 151c 1529 152a")
                                                    + _intel("154a 154d 154f 1557 1558")),
    Card("x540",    IXGBE,  10,   10,   14.880952,  _intel("1528 1560")),
    Card("x550",    IXGBE,  10,   10,   14.880952,  _intel("1563 15d1 15aa 15ab 15ac 15ad 15c2 15c4 15c8 15ce")),
    Card("x710",    I40E,   10,   10,   14.880952,  _intel("1572 1581 1585 1586 1589 15ff 104e 104f")),
    Card("x722",    I40E,   10,   10,   14.880952,  _intel("37ce 37cf 37d0 37d2 37d3 0dda")),
    Card("xxv710",  I40E,   25,   24.5, 18.75,      _intel("158a 158b 0d58")),
    Card("xl710",   I40E,   40,   24.5, 18.75,      _intel("1580 1583 1584")),
    # The E810-XXVDA4 has the chip of the 100G card, with SFP cages.
    Card("e810xxv", ICE,    25,   24.5, 29,         _intel("1593 1599 159a 159b")),
    Card("e810cq",  ICE,    100,  100,  58.5,       _intel("1591 1592")),
    Card("e822cq",  ICE,    25,   24.5, 29,         _intel("1888 1890 1891 1892 1893 1894 1897 1898 1899 189a")),
    Card("e823c",   ICE,    25,   24.5, 29,         _intel("188a 188b 188c 188d 188e 124c 124d 124e 124f 151d")),
    Card("e825c",   ICE,                    pci_ids=_intel("579c 579d 579e 579f")),
    Card("e830",    ICE,                    pci_ids=_intel("12d1 12d2 12d3 12d5 12d8 12da 12dc 12dd 12de")),
    Card("e835",    ICE,                    pci_ids=_intel("1248 1249 124a 1261 1262 1263 1265 1266 1267")),
    Card("igb",     IGB,    1,    1,    1.488095,   _intel("10c9 10e6 10e7 10e8 1526 150a 150e 1521 1522 1523 1524")
                                                    + _intel("1533 1536 1537 1538 1539 157b 157c")),
    Card("i225",    IGC,    2.5,  2.5,  3.720238,   _intel("15f2 15f3 15f8 0d9f 3100 3101 5502")),
    Card("i226",    IGC,    2.5,  2.5,  3.720238,   _intel("125b 125c 125d 3102 5503")),
    Card("e1000",   E1000,  1,    1,    1.488095,   _intel("100e 100f 10d3")),
    Card("cx4",     MLX5,                   pci_ids=_mellanox("1013")),
    Card("cx4lx",   MLX5,   25,   25,   37.202380,  _mellanox("1015")),
    Card("cx556a",  MLX5,   100,  100,  148.809523, _mellanox("1017 1019")),
    Card("cx6",     MLX5,   100,  100,  148.809523, _mellanox("101b")),
    Card("cx6dx",   MLX5,   100,  100,  148.809523, _mellanox("101d")),
    Card("cx6lx",   MLX5,   25,   25,   37.202380,  _mellanox("101f")),
    Card("cx7",     MLX5,   200,  200,  297.619046, _mellanox("1021")),
    Card("cx8",     MLX5,                   pci_ids=_mellanox("1023")),
    # An instance's allowance limits these, and not a wire.
    Card("ena",     ENA,    10,   10,   1.5,        _ENA_IDS),
    Card("ena100",  ENA,    10,   10,   3,          _ENA_IDS),
    Card("ena200",  ENA,    16,   16,   6,          _ENA_IDS),
    Card("virtio",  VIRTIO, 10,   10,   14.880952,  _ids("1af4", "1000 1041")),
    # No wire limits a veth; this is beyond what a kernel sends on one core.
    Card("veth",    VETH,   10,   10,   2),
)
# fmt: on
CARDS = {card.name: card for card in _CARDS}
_ALIASES = {"82576": "igb", "i210": "igb", "i350": "igb", "cx5": "cx556a", "e822": "e822cq", "e823": "e823c"}
# A VF does not say which model it belongs to.
_VF_FAMILIES = {
    **dict.fromkeys(_intel("154c 1889 37cd"), IAVF),
    **dict.fromkeys(_intel("10ed 1515 1565 15a8 15c5"), IXGBE_VF),
    **dict.fromkeys(_mellanox("1003 1004 1007"), MLX4),
}
_FAMILY_OF_VFS = {I40E: IAVF, ICE: IAVF, IXGBE: IXGBE_VF}


def nic_name(text: object) -> str:
    """Make `Intel-E810-CQ` and `e810cq` one name."""
    return re.sub(r"^(intel|mellanox)|[^a-z0-9]", "", str(text).lower())


def card_named(text: object) -> Card:
    """Return the model that an inventory names. An unlisted one has no speed, and its name may give its family."""
    name = nic_name(text)
    listed = re.sub(r"^(nvidia)?connectx", "cx", name)
    listed = _ALIASES.get(listed, listed)
    if listed in CARDS:
        return CARDS[listed]
    is_connectx = re.match(r"m?cx[4-9]|(nvidia)?bluefield|bf\d", listed)
    return Card(name=name, family=MLX5 if is_connectx else UNKNOWN)


def card_with_id(device_id: str | None) -> Card | None:
    """Return the first model with this PCI ID, such as `8086:1572`."""
    return next((card for card in _CARDS if device_id in card.pci_ids), None)


def family_of(*, device_id: str | None = None, driver: str | None = None) -> Family:
    """Find a family by PCI ID, or else by the name of its driver in the kernel or in DPDK."""
    if card := card_with_id(device_id):
        return card.family
    if device_id in _VF_FAMILIES:
        return _VF_FAMILIES[device_id]
    for family in FAMILIES:
        if driver in (*family.kernel_drivers, *family.dpdk_drivers):
            return family
    # Mellanox's later cards, and their VFs, all have the one driver.
    return MLX5 if str(device_id).startswith("15b3:") else UNKNOWN


def family_of_vfs(family: Family) -> Family:
    """Return the family that the VFs of these cards belong to."""
    return _FAMILY_OF_VFS.get(family, family)
