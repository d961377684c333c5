"""The body of every module that works on a host."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from .errors import BenchError, os_cause
from .host.daemon import RUN_DIR_VARIABLE, locked, run_folder
from .host.leases import confirm_own


def serve(module: AnsibleModule, work: Callable[[dict[str, Any], bool], dict[str, Any]]) -> None:
    """Call `work(params, check_mode)`, and answer with what it returns or with its error."""
    os.umask(os.umask(0o077) | 0o022)
    run_dir = module.params.get("run_dir") or os.environ.get(RUN_DIR_VARIABLE)
    try:
        # A module whose connection dropped may still be at work when it is called again.
        with locked(run_folder(run_dir)) if run_dir and not module.check_mode else nullcontext():
            confirm_own()
            result = work(module.params, module.check_mode)
    except BenchError as error:
        module.fail_json(msg=str(error))
    except OSError as error:
        module.fail_json(msg=os_cause(error), exception=error)
    module.exit_json(**{"changed": False, **result})
