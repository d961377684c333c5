---
argument_specs:
  main:
    short_description: Build a testbed from namespaces on the controller
    options:
      netns_lab_state:
        description: Whether the lab should exist.
        type: str
        default: present
        choices:
          - present
          - absent
      netns_lab_file:
        description: Where the lab is recorded on the controller.
        type: path
        required: true
      netns_lab_testbed:
        description: The inventory group to build.
        type: str
        default: ""
      netns_lab_limit_pps:
        description: Give the DUT a known bottleneck, both directions summed. 0 is none.
        type: raw
        default: 0
      netns_lab_mtu:
        description: The MTU of every link.
        type: int
        default: 9216
      netns_lab_lifetime_s:
        description: Keep the lab for this long. With 0 it goes when the playbook ends.
        type: int
        default: 0
      netns_lab_share:
        description: Take this part (from 0) of that many parts of the CPUs.
        type: list
        default:
          - 0
          - 1
        elements: int
