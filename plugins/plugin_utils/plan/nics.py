"""Two names that have moved to `module_utils.host.cards`."""

from ...module_utils.host.cards import WIRE_OVERHEAD_BYTES, nic_name

__all__ = ["WIRE_OVERHEAD_BYTES", "nic_name"]
