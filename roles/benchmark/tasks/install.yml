---
# Installs one need of this host. If that fails, only the tests that have this need fail.
- name: Install {{ _benchmark_need.name }}
  throttle: "{{ 1 if _benchmark_node.embedded else 0 }}" # Embedded nodes share one package manager.
  block:
    - name: Run the role {{ _benchmark_need.role }}
      ansible.builtin.include_role:
        name: dataplane.bench.{{ _benchmark_need.role }}
      vars:
        dpdk_programs: "{{ _benchmark_need.dpdk_programs }}"
        functions_runtimes: "{{ _benchmark_need.functions_runtimes }}"
        packages_programs: "{{ _benchmark_need.packages_programs }}"
        trex_state: present
  rescue:
    - name: Keep the reason for the tests that need it
      dataplane.bench.benchmark_step:
        step: blame
        need: "{{ _benchmark_need.name }}"
        failure: "{{ ansible_failed_result }}"
