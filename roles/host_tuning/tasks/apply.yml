---
- name: Set the boot line, hugepages, affinities, governor and sysctls
  dataplane.bench.host_tuning:
    state: "{{ host_tuning_state }}"
    isolated_cpus: "{{ host_tuning_isolated_cpus }}"
    hugepages: "{{ host_tuning_hugepages }}"
    arguments: "{{ host_tuning_arguments }}"
    governor: "{{ host_tuning_governor }}"
    sysctls: "{{ host_tuning_sysctls }}"
    rebooted: "{{ _host_tuning_rebooted | default(false) }}"
  environment: "{{ reservation_result.results[0].environment | default({}) }}"
