---
- name: Refuse a folder that has no packages for this host
  ansible.builtin.assert:
    that: _packages_files | length > 0
    fail_msg: packages_dir, {{ packages_dir }}, holds no .{{ _packages_family }} file on the controller
    quiet: true

- name: Copy the packages
  ansible.builtin.copy:
    src: "{{ packages_dir }}/"
    dest: "{{ _packages_staging }}/"
    mode: "0644"
    directory_mode: "0755"

- name: Make them a repository
  ansible.builtin.script: index-debs {{ _packages_staging }}
  changed_when: false
  when: _packages_family == 'deb'

- name: Point apt at it
  ansible.builtin.set_fact:
    packages_environment:
      APT_CONFIG: "{{ _packages_staging }}/apt.conf"
