---
- name: Refuse a pattern that matches no package
  ansible.builtin.assert:
    that: query('ansible.builtin.fileglob', item) | length > 0
    fail_msg: no file on the controller matches {{ item }}, of vpp_packages
    quiet: true
  loop: "{{ _vpp_patterns }}"

- name: Copy the packages
  ansible.builtin.copy:
    src: "{{ item }}"
    dest: "{{ _vpp_staging }}/"
    mode: "0644"
    directory_mode: "0755"
  loop: "{{ _vpp_files }}"

- name: Bring what they depend on from the controller
  when: packages_dir | default('') | length > 0
  block:
    - name: Find the package manager
      ansible.builtin.setup:
        gather_subset: ["!all", "!min", pkg_mgr]

    - name: Copy the distribution's packages
      ansible.builtin.include_role:
        name: dataplane.bench.packages
        tasks_from: stage
      when: ansible_facts.pkg_mgr == 'apt'

- name: Install them, whether they are newer or older
  dataplane.bench.vpp_install:
    files: "{{ _vpp_files | map('basename') | map('regex_replace', '^', _vpp_staging ~ '/') }}"
  environment: "{{ packages_environment | default({}) }}"
