"""The body of a measuring module: check the options, start the worker and return its folder."""

from __future__ import annotations

import importlib.util
import json
import os
from contextlib import suppress
from typing import Any

from ansible.module_utils.basic import AnsibleModule, missing_required_lib

from ..host.daemon import RUN_DIR_VARIABLE
from ..host.leases import refuse_if_reserved
from ..module import serve


def launch(module: AnsibleModule, method: str) -> None:
    if not importlib.util.find_spec("numpy"):
        module.fail_json(msg=missing_required_lib("numpy") + " The role dataplane.bench.tg_python installs it.")
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # Its threads would spin beside the generator.
    from .methods import SESSIONS
    from .worker import detach

    def start(params: dict[str, Any], check_mode: bool) -> dict[str, Any]:
        sealed = {name: params[f"sealed_{name}"] for name in ("generator", "dut_commands")}
        session = SESSIONS[method]({**params, **{name: json.loads(text) for name, text in sealed.items() if text}})
        if check_mode:
            return {"estimate_s": session.estimate_s}
        if not os.environ.get(RUN_DIR_VARIABLE):  # Used alone, it would spoil the figures of whoever has the machine.
            with suppress(PermissionError):
                refuse_if_reserved()
        return {"worker": detach(session.run)}

    serve(module, start)
