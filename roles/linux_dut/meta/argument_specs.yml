---
argument_specs:
  main:
    short_description: Install what the Linux kernel needs to serve as a DUT
    options:
      linux_dut_programs:
        description: More programs to install. A benchmark names those that its tests need.
        type: list
        elements: str
        choices: [conntrack, ipvsadm, tc, wg]
        default: []
