---
# For a playbook that wants every role's refusals before any role's changes.
- name: Check the tuning against the host
  dataplane.bench.host_tuning:
    state: "{{ host_tuning_state }}"
    isolated_cpus: "{{ host_tuning_isolated_cpus }}"
    hugepages: "{{ host_tuning_hugepages }}"
    arguments: "{{ host_tuning_arguments }}"
    governor: "{{ host_tuning_governor }}"
    sysctls: "{{ host_tuning_sysctls }}"
  check_mode: true
  diff: false
  changed_when: false
