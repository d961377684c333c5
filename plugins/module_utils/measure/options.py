"""The measuring modules' argument specs. Sessions check the values."""

from __future__ import annotations

from typing import Any

Spec = dict[str, dict[str, Any]]

BASE: Spec = {
    "sealed_generator": {"type": "str", "no_log": True},
    "sealed_dut_commands": {"type": "str", "no_log": True},
    "dut_commands": {"type": "dict"},
    "relayed": {"type": "list", "elements": "str"},
    "turn_lock": {"type": "path"},
    "labels": {"type": "dict"},
}
SHARED: Spec = {
    **BASE,
    "generator": {"type": "dict", "required": True},
    "traffic": {"type": "dict"},
    "arrival": {"type": "list", "elements": "dict"},
    "port_names": {"type": "list", "elements": "str"},
    "line_rate_gbps": {"type": "raw"},
    "min_load_pps": {"type": "raw"},
    "max_load_pps": {"type": "raw", "required": True},
    "late_wait_s": {"type": "raw"},
    "rest_s": {"type": "raw"},
    "warmup_s": {"type": "raw"},
    "hold_s": {"type": "raw"},
}
MRR_BURST: Spec = {
    **SHARED,
    "trial_count": {"type": "raw", "default": 10},
    "trial_duration": {"type": "raw", "default": 1},
}
MLRSEARCH: Spec = {
    **SHARED,
    "goals": {"type": "list", "elements": "dict"},
    "preset": {"type": "str"},
    "expected_pps": {"type": "dict"},
    "timeout": {"type": "raw"},
    "latency": {"type": "dict"},
}
PLRSEARCH: Spec = {
    **SHARED,
    "loss_ratio": {"type": "raw", "default": 1e-7},
    "duration": {"type": "raw", "default": 1800},
    "precision": {"type": "raw"},
}
EXCHANGE_FRAMES: Spec = {
    **SHARED,
    "frames": {"type": "list", "elements": "dict"},
    "listen_s": {"type": "raw", "default": 0.2},
}
RECONF: Spec = {
    **SHARED,
    "load_pps": {"type": "raw"},
    "goal": {"type": "dict"},
    "margin_s": {"type": "raw", "default": 1},
    "change_timeout": {"type": "raw", "default": 300},
}
GOODPUT: Spec = {
    **BASE,
    "trial_count": {"type": "raw", "default": 3},
    "trial_duration": {"type": "raw", "default": 5},
}
HTTP_LOAD: Spec = {
    **GOODPUT,
    "generator": {"type": "dict", "required": True},
    "traffic": {"type": "dict", "required": True},
    "connections": {"type": "raw", "default": 640},
    "client_ports": {"type": "raw", "default": 64512},
    "failure_ratio": {"type": "raw", "default": 0.001},
    "warmup_s": {"type": "raw", "default": 1},
}

MODULES = {
    "mrr": ("mrr_burst", MRR_BURST),
    "ndrpdr": ("mlrsearch", MLRSEARCH),
    "soak": ("plrsearch", PLRSEARCH),
    "functional": ("exchange_frames", EXCHANGE_FRAMES),
    "reconf": ("reconf", RECONF),
    "http": ("http_load", HTTP_LOAD),
    "bps": ("goodput", GOODPUT),
}
"""Each method's module and its options."""

_FROM_THE_PLAN = (
    "generator",
    "sealed_generator",
    "sealed_dut_commands",
    "traffic",
    "port_names",
    "hold_s",
    "turn_lock",
    "labels",
    "relayed",
    "frames",
)
TUNABLE = {method: [name for name in spec if name not in _FROM_THE_PLAN] for method, (_, spec) in MODULES.items()}
