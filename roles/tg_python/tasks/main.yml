---
- name: Install the tools that prepare a port
  ansible.builtin.include_role:
    name: dataplane.bench.packages
  vars:
    packages_programs: [ip, ethtool]

- name: Look for a Python that has the libraries
  ansible.builtin.raw: >-
    for python in {{ (tg_python_dir ~ '/bin/python') | quote }} {{ ansible_python_interpreter | default('python3') | quote }};
    do "$python" -W ignore -c {{ _tg_python_probe | quote }} 2>/dev/null && break; done; true
  register: _tg_python_found
  changed_when: false
  check_mode: false

- name: Make a virtual environment
  ansible.builtin.include_tasks: install.yml
  when: "'dataplane-bench-python ' not in _tg_python_found.stdout"

- name: Tell the measuring modules which Python to use
  ansible.builtin.set_fact:
    tg_python_interpreter: >-
      {{ _tg_python_found.stdout | regex_findall('dataplane-bench-python (\S+)') | first | default(tg_python_dir ~ '/bin/python') }}
