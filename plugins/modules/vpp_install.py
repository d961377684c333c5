#!/usr/bin/python
"""VPP's packages."""

from __future__ import annotations

DOCUMENTATION = r"""
module: vpp_install
short_description: Install or remove VPP's packages, and leave the rest of the host as it was
description:
  - Installs package files that are on the host, or one exact version from a repository. The host's own list of repositories is not changed.
  - The packages' scripts cannot unbind devices from vfio, set sysctls or start the service.
  - After a first install the service is disabled, and the file that would set hugepages at boot is renamed to C(/etc/sysctl.d/80-vpp.conf.disabled).
    A service that was enabled, or a file that was there, stays.
  - It refuses to change the packages while their VPP is running, and waits up to 10 minutes for apt's locks.
  - The role P(dataplane.bench.vpp#role) calls it, after copying the files from the controller.
requirements:
  - apt or dnf
  - C(unshare), from util-linux.
author: The dataplane.bench authors
attributes:
  check_mode:
    description: Says whether anything would be installed or removed, and does not contact the repository.
    support: full
  diff_mode:
    description: Shows nothing.
    support: none
options:
  state:
    description: C(absent) removes all of VPP's packages.
    type: str
    choices: [present, absent]
    default: present
  files:
    description: C(.deb) or C(.rpm) files on the host, to install in place of a release. They are installed again whenever their contents change.
    type: list
    elements: path
    default: []
  release:
    description:
      - A release such as C(26.06), or the whole version of another build, such as C(26.10-rc1).
      - Empty keeps what is installed, or else takes the newest.
    type: str
    default: ""
  repository:
    description: The URL of a mirror of one of FD.io's repositories. Empty searches FD.io's own, which have packages for some Debian and Ubuntu releases only.
    type: str
    default: ""
  login:
    description: The mirror's C(user:password), written as in a URL.
    type: str
"""

EXAMPLES = r"""
- name: Install a release
  become: true
  dataplane.bench.vpp_install:
    release: "26.06"
"""

RETURN = r"""
version:
  description: The version of C(/usr/bin/vpp) afterwards, or null if there is none.
  returned: success
  type: str
  sample: 26.06-release
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.module import serve
from ..module_utils.provision.vpp_install import install_vpp

OPTIONS = {
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
    "files": {"type": "list", "elements": "path", "default": []},
    "release": {"type": "str", "default": ""},
    "repository": {"type": "str", "default": ""},
    "login": {"type": "str", "no_log": True},
}


def main() -> None:
    serve(AnsibleModule(OPTIONS, supports_check_mode=True), install_vpp)


if __name__ == "__main__":
    main()
