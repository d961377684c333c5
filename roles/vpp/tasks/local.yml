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

# A patched build may keep its version number, so the files' checksums say whether it is the installed one.
- name: Read what was installed last
  ansible.builtin.command:
    argv: [cat, "{{ _vpp_staging }}/installed"]
  register: _vpp_installed
  changed_when: false
  failed_when: false
  check_mode: false

- name: Read the packages' checksums
  ansible.builtin.command:
    argv: "{{ ['sha256sum'] + _vpp_staged }}"
  register: _vpp_checksums
  changed_when: false
  failed_when: _vpp_checksums.rc != 0 and not ansible_check_mode
  check_mode: false

- name: Install them, whether they are newer or older
  when: _vpp_installed.stdout != _vpp_checksums.stdout ~ '\n' ~ _vpp_version.stdout
  block:
    - name: Refresh the package lists
      ansible.builtin.apt:
        update_cache: true
        cache_valid_time: 86400
      when: _vpp_deb and not packages_dir | default('')

    - name: Bring what they depend on from the controller
      ansible.builtin.include_role:
        name: dataplane.bench.packages
        tasks_from: stage
      when: _vpp_deb and packages_dir | default('') | length > 0

    # The package modules take one file at a time, or skip a version that they have.
    - name: Run the package manager
      ansible.builtin.command:
        argv: "{{ (_vpp_apt_install if _vpp_deb else _vpp_rpm_install) + _vpp_staged }}"
      environment: "{{ packages_environment | default({}) | combine({'DEBIAN_FRONTEND': 'noninteractive'}) }}"
      changed_when: true

    - name: Ask for the version now
      ansible.builtin.command:
        argv: [/usr/bin/vpp, --version]
      register: _vpp_new_version
      changed_when: false

    - name: Note what is installed
      ansible.builtin.copy:
        dest: "{{ _vpp_staging }}/installed"
        content: "{{ _vpp_checksums.stdout }}\n{{ _vpp_new_version.stdout | default('') }}"
        mode: "0644"
