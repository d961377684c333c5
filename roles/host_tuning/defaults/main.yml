---
host_tuning_state: present
host_tuning_isolated_cpus: auto
host_tuning_hugepages: {2M: auto}
host_tuning_arguments: {}
host_tuning_governor: performance
host_tuning_sysctls: {vm.stat_interval: 120, vm.swappiness: 0, vm.zone_reclaim_mode: 0}
host_tuning_reboot: false
host_tuning_reboot_timeout_s: 1200
