---
- name: Apply {{ _benchmark_case.name }}
  dataplane.bench.benchmark_step:
    step: apply
    case: "{{ _benchmark_case.number }}"
    dut: "{{ item }}"
  delegate_to: "{{ item }}"
  loop: "{{ _benchmark_case.duts }}"

- name: Measure {{ _benchmark_case.name }}
  dataplane.bench.benchmark_step:
    step: measure
    case: "{{ _benchmark_case.number }}"

- name: Inspect {{ _benchmark_case.name }}
  dataplane.bench.benchmark_step:
    step: inspect
    case: "{{ _benchmark_case.number }}"
    dut: "{{ item }}"
  delegate_to: "{{ item }}"
  loop: "{{ _benchmark_case.duts }}"

- name: Record {{ _benchmark_case.name }}
  dataplane.bench.benchmark_step:
    step: record
    case: "{{ _benchmark_case.number }}"
  register: _benchmark_recorded

- name: Take it once more, if a random RSS key left a worker idle
  ansible.builtin.include_tasks: test.yml
  when: _benchmark_recorded.again | default(false)
