"""Starts the module of this name, and follows its measurement."""

from __future__ import annotations

from ..plugin_utils.run.measuring import MeasuringAction


class ActionModule(MeasuringAction):
    method = "bps"
