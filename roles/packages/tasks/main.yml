---
# One cheap look first: a package manager takes seconds to find that it has nothing to do, and needs real root.
# The answers are marked, because a login script's greeting comes with them.
- name: Look for {{ packages_programs | join(', ') }}
  ansible.builtin.raw: >-
    PATH=$PATH:/usr/sbin:/sbin:/usr/lib/openvswitch-switch-dpdk; for program in {{ packages_programs | map('quote') | join(' ') }};
    do command -v "$program" >/dev/null || { [ "$program" = qemu-system-x86_64 ] && [ -x /usr/libexec/qemu-kvm ]; } ||
    echo "dataplane-bench-lacks $program"; done
  register: _packages_found
  changed_when: false
  check_mode: false

- name: Install what is missing
  vars:
    _packages_missing: "{{ _packages_found.stdout | regex_findall('dataplane-bench-lacks (\\S+)') }}"
  when: _packages_missing | length > 0
  block:
    - name: Refuse a program whose package is not known
      ansible.builtin.assert:
        that: _packages_missing is subset(_packages_by_program)
        fail_msg: install {{ _packages_missing | reject('in', _packages_by_program) | join(', ') }}, for which no package is known here
        quiet: true

    - name: Find the package manager
      ansible.builtin.setup:
        gather_subset: ["!all", "!min", pkg_mgr, service_mgr]

    - name: Install packages
      ansible.builtin.include_tasks: install.yml
      vars:
        packages_names: "{{ _packages_missing | map('extract', _packages_by_program) | map(attribute=_packages_family) | flatten | unique }}"

    - name: Keep the new services from starting at the next boot
      ansible.builtin.systemd_service:
        name: "{{ item }}"
        enabled: false
      loop: "{{ _packages_missing | map('extract', _packages_by_program) | map(attribute='services', default=[]) | flatten }}"
      when: ansible_facts.pkg_mgr == 'apt' and ansible_facts.service_mgr == 'systemd' and not ansible_check_mode
