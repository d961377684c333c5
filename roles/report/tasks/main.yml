---
- name: Render the report
  ansible.builtin.import_tasks: render.yml

- name: Register the headline figures # noqa: run-once[task]
  ansible.builtin.set_fact:
    report_headlines: "{{ report_result.headlines }}"
  run_once: true

- name: Fail if a test, the gate or an output failed # noqa: run-once[task]
  ansible.builtin.fail:
    msg: "{{ _report_faults | join('\n') }}"
  vars:
    _report_failed: "{{ report_result.failures }} of {{ report_result.tests }} tests failed"
    _report_failures: "{{ ([_report_failed] if report_result.failures else []) + report_result.damaged }}"
    _report_faults: "{{ (_report_failures if report_fail_on_failures | bool else []) + report_result.faults }}"
  run_once: true
  when: _report_faults | length > 0
