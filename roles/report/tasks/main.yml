---
- name: Render the report # noqa: run-once[task]
  dataplane.bench.report:
    run: "{{ report_run or omit }}"
    dest: "{{ report_dest or omit }}"
    title: "{{ report_title }}"
  run_once: true
  register: report_result

- name: Register the headline figures # noqa: run-once[task]
  ansible.builtin.set_fact:
    report_headlines: "{{ report_result.headlines }}"
  run_once: true

- name: Fail if any test failed # noqa: run-once[task]
  ansible.builtin.fail:
    msg: "{{ report_result.failures }} of {{ report_result.tests }} tests failed"
  run_once: true
  when: report_fail_on_failures | bool and report_result.failures > 0
