"""CSIT's names for NICs and drivers, and its limits for the NICs that we do not list."""

from __future__ import annotations

from typing import Any

from ...module_utils.host.cards import nic_name

# The code in a suite's name, by our name for the model.
NIC_CODES = {
    "x520": "10ge2p1x520",
    "x710": "10ge2p1x710",
    "xl710": "40ge2p1xl710",
    "xxv710": "25ge2p1xxv710",
    "e810xxv": "25ge2p1e810xxv",
    "e822cq": "25ge2p1e822cq",
    "e823c": "25ge2p1e823c",
    "e810cq": "100ge2p1e810cq",
    "cx556a": "100ge2p1cx556a",
    "cx6dx": "100ge2p1cx6dx",
    "cx7": "200ge6p3cx7veat",
    "a063": "100ge2p1a063",
    "ena": "50ge1p1ena",
    "ena100": "100ge1p1ena",
    "ena200": "200ge1p1ena",
    "virtual": "1ge1p82540em",
}
# Ours for CSIT's models, and for the short forms in its results.
_ALIASES = {
    "x520da2": "x520",
    "cx7veat": "cx7",
    "caviuma063100g": "a063",
    "amazonnitro50g": "ena",
    "amazonnitro100g": "ena100",
    "amazonnitro200g": "ena200",
    "82540em": "virtual",
}
_LIMITS = {
    "a063": (100, 195.3125),
    "caviuma06350g": (50, 97.65625),
    "azuremlx40g": (40, 59.523809),
    "virtual": (0.1, 14.880952),
}
# What stands before a test's name.
DRIVER_PREFIXES = {"iavf": "avf-", "rdma": "rdma-", "mlx5": "mlx5-", "af_xdp": "af-xdp-"}


def our_nic(model: str) -> str:
    return _ALIASES.get(nic_name(model), nic_name(model))


def csit_nic(nic: str) -> str:
    return {"cx7": "cx7veat", "virtual": "82540em"}.get(nic, nic)


def limits_of(nic: str) -> dict[str, Any]:
    return dict(zip(("gbps", "mpps"), _LIMITS.get(nic, ()), strict=False))
