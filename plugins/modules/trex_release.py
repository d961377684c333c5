#!/usr/bin/python
"""Whether a TRex release can run on a host."""

from __future__ import annotations

DOCUMENTATION = r"""
module: trex_release
short_description: Check that an unpacked TRex release can run on a host
description:
  - Fails if the directory holds no TRex server, if the server is built for another CPU, or if the host lacks a library that it needs.
  - The role P(dataplane.bench.trex#role) calls it before it moves a new release into place.
requirements:
  - C(ldd)
author: The dataplane.bench authors
extends_documentation_fragment:
  - dataplane.bench.read_only
options:
  dir:
    description: The directory that holds C(_t-rex-64).
    type: path
    required: true
"""

EXAMPLES = r"""
- name: Check a build of TRex
  dataplane.bench.trex_release:
    dir: /home/lab/trex-core/scripts
"""

RETURN = ""

from pathlib import Path
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.host.trex_release import check_release
from ..module_utils.module import serve


def _check(params: dict[str, Any], _check_mode: bool) -> dict[str, Any]:
    check_release(Path(params["dir"]))
    return {}


def main() -> None:
    serve(AnsibleModule({"dir": {"type": "path", "required": True}}, supports_check_mode=True), _check)


if __name__ == "__main__":
    main()
