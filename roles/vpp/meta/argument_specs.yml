---
argument_specs:
  main:
    short_description: Install VPP
    options:
      vpp_state:
        description: C(absent) removes VPP's packages, without letting them unbind the host's vfio devices.
        type: str
        choices: [present, absent]
        default: present
      vpp_prefix:
        description: An existing tree, such as a build's C(install-vpp-native/vpp). With it, nothing is installed.
        type: str
        default: ""
      vpp_packages:
        description: Paths or globs of C(.deb) or C(.rpm) files on the controller, to install in place of a release.
        type: raw
        default: []
      vpp_release:
        description: >-
          The release to install, such as C(26.06), or the whole version of another build, such as C(26.10-rc1).
          Empty keeps what is installed, or else takes the newest release.
        type: raw
        default: ""
      vpp_repository:
        description: A mirror of FD.io's repository for that release.
        type: str
        default: ""
      vpp_descriptors:
        description: The size of each receive and transmit ring.
        type: int
        default: 1024
      vpp_plugins:
        description: Plugins to load beyond those that a test needs, such as C(perfmon).
        type: list
        default: []
        elements: str
      vpp_programs:
        description: Programs to install for its host stack, C(nginx) or C(iperf3). A benchmark sets it from its plan.
        type: list
        default: []
        elements: str
      vpp_stanzas:
        description: >-
          Stanzas of C(startup.conf) by name, as text. Each is merged into the generated one, and an empty one removes it.
          What the run depends on is refused.
        type: dict
        default: {}
