---
- name: Find the package manager
  ansible.builtin.setup:
    gather_subset: ["!all", "!min", pkg_mgr, python]

- name: Ask whether this Python can make a virtual environment
  ansible.builtin.command:
    argv: ["{{ ansible_facts.python.executable }}", -c, import ensurepip]
  register: _tg_python_ensurepip
  changed_when: false
  failed_when: false
  check_mode: false

- name: Install Debian's support for virtual environments
  ansible.builtin.include_role:
    name: dataplane.bench.packages
    tasks_from: install
  vars:
    packages_names: [python3-venv]
  when: _tg_python_ensurepip.rc != 0 and ansible_facts.pkg_mgr == 'apt'

- name: Create the environment
  ansible.builtin.command:
    argv: ["{{ ansible_facts.python.executable }}", -m, venv, "{{ tg_python_dir }}"]
    creates: "{{ tg_python_dir }}/bin/pip"

- name: Copy the wheels
  ansible.builtin.copy:
    src: "{{ tg_python_wheels }}/"
    dest: "{{ tg_python_dir }}/wheels/"
    mode: "0644"
    directory_mode: "0755"
  when: tg_python_wheels | length > 0

# Ansible's pip module needs the packaging library, which a stock Python lacks.
- name: Install the libraries
  block:
    - name: Install them from wheels
      ansible.builtin.command:
        argv: "{{ _tg_python_pip + ['--only-binary=:all:'] + (_tg_python_offline if tg_python_wheels else []) }}"
      changed_when: true
  rescue:
    # hdrhistogram has a part in C, and no wheel for some hosts, such as aarch64 with Python 3.12.
    - name: Build only for want of a wheel
      ansible.builtin.assert:
        that: not tg_python_wheels and 'No matching distribution found for hdrhistogram' in ansible_failed_result.stderr | default('')
        fail_msg: "cannot install the TG's Python libraries: {{ ansible_failed_result.stderr | default(ansible_failed_result.msg) }}"
        quiet: true

    - name: Install a compiler and Python's headers
      ansible.builtin.include_role:
        name: dataplane.bench.packages
        tasks_from: install
      vars:
        packages_names: "{{ ['gcc', 'libc6-dev', 'python3-dev'] if ansible_facts.pkg_mgr == 'apt' else ['gcc', 'python3-devel'] }}"

    - name: Build what has no wheel
      ansible.builtin.command:
        argv: "{{ _tg_python_pip + ['--prefer-binary'] }}"
      changed_when: true
