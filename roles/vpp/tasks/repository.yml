---
- name: Install from a Debian repository
  when: _vpp_deb
  block:
    - name: Trust FD.io's key, for this repository alone
      ansible.builtin.get_url:
        url: "{{ _vpp_repository }}/gpgkey"
        dest: /usr/share/keyrings/fdio.asc
        mode: "0644"
      no_log: "{{ _vpp_has_login }}"

    - name: Add the repository
      ansible.builtin.copy:
        dest: /etc/apt/sources.list.d/fdio.list
        content: >
          deb [signed-by=/usr/share/keyrings/fdio.asc]
          {{ _vpp_repository }}/{{ ansible_facts.distribution | lower }} {{ ansible_facts.distribution_release }} main
        mode: "{{ '0600' if _vpp_has_login else '0644' }}"
      no_log: "{{ _vpp_has_login }}"

    # A priority over 1000 lets an older release replace a newer one.
    - name: Prefer the chosen release
      ansible.builtin.copy:
        dest: /etc/apt/preferences.d/fdio
        content: |
          Package: vpp vpp-* libvppinfra*
          Pin: version {{ _vpp_release }}*
          Pin-Priority: 1001
        mode: "0644"

    - name: Refresh the package lists
      ansible.builtin.apt:
        update_cache: true

    - name: Find which of its packages this release has
      ansible.builtin.command:
        argv: [apt-cache, policy, vpp, libvppinfra, vpp-plugin-core, vpp-plugin-dpdk, vpp-drivers, vpp-crypto-engines]
      register: _vpp_offered
      no_log: "{{ _vpp_has_login }}"
      changed_when: false

    - name: Install them
      ansible.builtin.command:
        argv: "{{ _vpp_apt_install + ['vpp'] + _vpp_offered.stdout | default('') | regex_findall(_vpp_candidate) }}"
      environment:
        DEBIAN_FRONTEND: noninteractive
      changed_when: true

- name: Install from an RPM repository
  when: not _vpp_deb
  block:
    - name: Add the repository
      ansible.builtin.yum_repository:
        name: fdio
        description: FD.io
        baseurl: "{{ _vpp_repository }}/el/$releasever/$basearch"
        gpgkey: "{{ _vpp_repository }}/gpgkey"
        repo_gpgcheck: true
        gpgcheck: false # The repository's index is signed; its packages are not.
        mode: "{{ '0600' if _vpp_has_login else '0644' }}"
      no_log: "{{ _vpp_has_login }}"

    - name: Install them
      ansible.builtin.dnf:
        name: "{{ ['vpp', 'vpp-lib', 'vpp-plugins'] | map('regex_replace', '$', '-' ~ _vpp_release ~ '*' if _vpp_release else '') }}"
        allow_downgrade: true
      when: not ansible_check_mode
