---
- name: Leave out the hosts that took no part
  ansible.builtin.meta: end_host
  when: not _benchmark_node.takes_part

- name: Stop the DUT and the generator, and put the ports back
  dataplane.bench.benchmark_step:
    step: release

- name: Give the machines back
  ansible.builtin.import_role:
    name: dataplane.bench.reservation
    tasks_from: release
  when: not _benchmark_node.embedded

- name: Remove the embedded lab
  ansible.builtin.include_role:
    name: dataplane.bench.netns_lab
  vars:
    netns_lab_state: absent
  when: _benchmark_node.embedded and _benchmark_node.is_tg and _benchmark_node.contacted

- name: Account for the tests that never ran # noqa: run-once[task]
  dataplane.bench.benchmark_step:
    step: close
  run_once: true
  register: _benchmark_run

- name: Report, and fail if a test did
  block:
    - name: Report
      ansible.builtin.include_role:
        name: dataplane.bench.report
      vars:
        report_run: "{{ _benchmark_run.folder }}"
  always:
    - name: Hand the headline figures to AWX # noqa: run-once[task]
      ansible.builtin.set_stats:
        data: "{{ {_benchmark_run.stats_name: _benchmark_stats} }}"
        aggregate: false
      vars:
        _benchmark_stats:
          folder: "{{ _benchmark_run.folder }}"
          tests: "{{ report_result.tests }}"
          failures: "{{ report_result.failures }}"
          headlines: "{{ report_result.headlines }}"
      run_once: true
      when: report_result.headlines is defined
