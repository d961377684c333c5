---
argument_specs:
  main:
    short_description: Reserve the play's machines until the playbook ends, or until C(release.yml)
    options:
      reservation_wait:
        description: How long to wait for machines that others hold, such as C(90min), or C(forever). A run that has died is always waited out.
        type: raw
        default: 0
      reservation_lease:
        description: How long a machine stays reserved after its controller was last heard from.
        type: raw
        default: 3min
      reservation_holder:
        description: Whom others see as the holder. By default the AWX job, or the user, controller and process.
        type: str
        default: ""
      reservation_purpose:
        description: What others see as the reason.
        type: str
        default: a playbook
      reservation_outlasts_reboot:
        description: Keep the machine through a reboot.
        type: bool
        default: false
      reservation_testbed:
        description: The host's testbed. Two testbeds on one machine are refused.
        type: str
        default: ""
      reservation_rings:
        description: Sets of the host's ports, any one of which will do. Without them the whole machine is taken.
        type: list
        elements: list
        default: []
