"""A calibration, for a terminal."""

from __future__ import annotations

DOCUMENTATION = r"""
name: calibration_lines
short_description: Write a host's calibration as lines of text
description:
  - Gives one line for each figure that M(dataplane.bench.calibrate) returned.
author: The dataplane.bench authors
options:
  _input:
    description: The module's C(calibration).
    type: dict
    required: true
"""

EXAMPLES = r"""
- name: Show the figures
  ansible.builtin.debug:
    msg: "{{ calibrate_result.calibration | dataplane.bench.calibration_lines }}"
"""

RETURN = r"""
_value:
  description: The lines, with their columns aligned.
  type: list
  elements: str
"""

from typing import Any

from ..plugin_utils.report.calibration import value_text


def calibration_lines(calibration: dict[str, Any]) -> list[str]:
    return [f"{row['what']:<30}{value_text(row):>14}  {row['where']}" for row in calibration["rows"]]


class FilterModule:
    def filters(self) -> dict[str, Any]:
        return {"calibration_lines": calibration_lines}
