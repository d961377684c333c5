"""The body of a measuring module: check the options, start the worker and return its folder."""

from __future__ import annotations

import importlib.util
import json
import os

from ansible.module_utils.basic import AnsibleModule, missing_required_lib

from ..errors import BenchError


def launch(module: AnsibleModule, method: str) -> None:
    if not importlib.util.find_spec("numpy"):
        module.fail_json(msg=missing_required_lib("numpy") + " The role dataplane.bench.tg_python installs it.")
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # Its threads would spin beside the generator.
    from .methods import SESSIONS
    from .worker import detach

    try:
        sealed = module.params["sealed_generator"]
        session = SESSIONS[method](
            {**module.params, "generator": json.loads(sealed) if sealed else module.params["generator"]}
        )
    except BenchError as error:
        module.fail_json(msg=str(error))
    if module.check_mode:
        module.exit_json(changed=False, estimate_s=session.estimate_s)
    module.exit_json(changed=False, worker=detach(session.run))
