"""Documentation that the modules which need an IOMMU share."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  reboot_due:
    description:
      - Whether a reboot that will turn the IOMMU on is still to come.
      - If so, and the firmware offers an IOMMU, work that needs it is checked and put off, rather than refused.
    type: bool
    default: false
"""
