---
# Installs packages_names, for any role that knows the host's package manager.
- name: Ask whether this is root
  ansible.builtin.raw: echo "dataplane-bench-uid $(id -u) "
  register: _packages_user
  changed_when: false
  check_mode: false

- name: Leave installing to root
  ansible.builtin.assert:
    that: "'dataplane-bench-uid 0 ' in _packages_user.stdout or packages_optional | default(false)"
    fail_msg: install the packages {{ packages_names | join(', ') }}, or run as root
    quiet: true

- name: Bring the controller's packages to the host
  ansible.builtin.include_tasks: stage.yml
  when: packages_dir | length > 0

- name: Install the packages
  when: not (packages_dir and ansible_check_mode)
  block:
    - name: Install {{ packages_names | join(', ') }}
      vars:
        _packages_rpms: "{{ packages_dir | length > 0 and _packages_family == 'rpm' }}"
      ansible.builtin.package:
        # Without an index, dnf can only be handed them all.
        name: "{{ _packages_files | map('basename') | map('regex_replace', '^', _packages_staging ~ '/') if _packages_rpms else packages_names }}"
        disablerepo: "{{ '*' if _packages_rpms else omit }}"
        update_cache: "{{ not packages_dir }}"
        lock_timeout: 600 # A fresh host is often busy with its own updates.
        policy_rc_d: "{{ 101 if _packages_family == 'deb' else omit }}" # Debian would start each service at once.
      environment: "{{ packages_environment | default({}) }}"
      failed_when: _packages_installed is failed and not packages_optional | default(false)
      register: _packages_installed
  rescue:
    - name: Name the packages that could not be installed
      ansible.builtin.fail:
        msg: "cannot install the packages {{ packages_names | join(', ') }}: {{ ansible_failed_result.msg | default('') }}"
