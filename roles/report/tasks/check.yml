---
# For the start of a run, so that a wrong option costs no lab time.
- name: Check the report's options
  ansible.builtin.import_tasks: render.yml
  vars:
    _report_options_only: true
