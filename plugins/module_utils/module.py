"""The body of every module that works on a host."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from .errors import BenchError


def serve(module: AnsibleModule, work: Callable[[dict[str, Any], bool], dict[str, Any]]) -> None:
    """Call `work(params, check_mode)`, and answer with what it returns or with its error."""
    try:
        result = work(module.params, module.check_mode)
    except BenchError as error:
        module.fail_json(msg=str(error))
    module.exit_json(**{"changed": False, **result})
