---
- name: Run a testbed's tests from its TG
  when: _benchmark_node.takes_part and _benchmark_node.is_tg
  block:
    - name: Fit the plan to the hosts
      dataplane.bench.benchmark_step:
        step: fit
      register: _benchmark_fit

    - name: Run each test
      ansible.builtin.include_tasks: test.yml
      loop: "{{ _benchmark_fit.cases }}"
      loop_control:
        loop_var: _benchmark_case
        label: "{{ _benchmark_case.name }}"
  rescue:
    - name: Keep the reason for the report
      dataplane.bench.benchmark_step:
        step: blame
        failure: "{{ ansible_failed_result }}"
