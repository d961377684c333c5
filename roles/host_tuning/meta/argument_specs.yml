---
argument_specs:
  main:
    short_description: Isolate CPUs, reserve hugepages and quieten a host
    options:
      host_tuning_state:
        description: C(absent) undoes the tuning.
        type: str
        choices: [present, absent]
        default: present
      host_tuning_isolated_cpus:
        description:
          - The CPUs to keep free for packet work, as a list such as C(2-27,30-55), or C(none).
          - C(auto) takes all but the first core of each socket. A core's SMT siblings go together.
        type: raw
        default: auto
      host_tuning_hugepages:
        description:
          - The number of pages of each size, C(2M) or C(1G). A number is for each NUMA node, and a mapping gives it by node.
          - For C(2M), C(auto) gives each node 40% of its memory, from 8 GB to 16 GB, or less if all its pools would then take over 60%.
          - C(auto) keeps a larger pool that the host has already.
        type: dict
        default: {2M: auto}
      host_tuning_arguments:
        description:
          - Kernel arguments to add to those that suit the CPU's vendor, by name.
          - V(true) gives the bare name, and V(false) leaves a default out. Write C("off") in quotes.
        type: dict
        default: {}
      host_tuning_governor:
        description: The frequency governor, where the kernel controls frequency. Empty leaves it alone.
        type: str
        default: performance
      host_tuning_sysctls:
        description: The sysctls to set, by name.
        type: dict
        default: {vm.stat_interval: 120, vm.swappiness: 0, vm.zone_reclaim_mode: 0}
      host_tuning_reboot:
        description: Whether the role may reboot the host. If not, it says when a reboot is due, and sets the fact C(host_tuning_reboot_due).
        type: bool
        default: false
      host_tuning_reboot_timeout_s:
        description: How long to wait for the host to come back.
        type: int
        default: 1200
