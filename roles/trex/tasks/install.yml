---
- name: Refuse a download that nothing vouches for
  ansible.builtin.assert:
    that: not _trex_is_url or trex_checksum | length > 0 or (trex_tarball is match('https://') and trex_validate_certs | bool)
    fail_msg: set trex_checksum (sha256:...) to download TRex without a verified HTTPS connection
    quiet: true

- name: Install the tools that unpack it
  ansible.builtin.include_role:
    name: dataplane.bench.packages
  vars:
    packages_programs: [tar, gzip]

- name: Say that it would be installed
  ansible.builtin.debug:
    msg: TRex would be installed in {{ trex_dir }}
  changed_when: true
  when: ansible_check_mode

# Unpacked beside its place and then moved, so that an interrupted install never passes for a whole one.
- name: Fetch, check and unpack
  when: not ansible_check_mode
  block:
    - name: Make a staging folder
      ansible.builtin.file:
        path: "{{ _trex_staging }}/release"
        state: directory
        mode: "0755"

    - name: Download the tarball
      ansible.builtin.get_url:
        url: "{{ trex_tarball }}"
        dest: "{{ _trex_staging }}/trex.tar.gz"
        validate_certs: "{{ trex_validate_certs }}"
        mode: "0600"
      when: _trex_is_url
      no_log: "{{ trex_tarball is search('://[^/]*@') }}"

    - name: Copy the tarball
      ansible.builtin.copy:
        src: "{{ trex_tarball }}"
        dest: "{{ _trex_staging }}/trex.tar.gz"
        mode: "0600"
      when: not _trex_is_url

    - name: Read its checksum
      ansible.builtin.stat:
        path: "{{ _trex_staging }}/trex.tar.gz"
        checksum_algorithm: sha256
      register: _trex_fetched

    - name: Refuse a wrong checksum
      ansible.builtin.assert:
        that: trex_checksum | trim | lower | regex_replace('^sha256:') in ['', _trex_fetched.stat.checksum]
        fail_msg: the TRex tarball has the checksum sha256:{{ _trex_fetched.stat.checksum }}, not {{ trex_checksum }}
        quiet: true

    - name: Unpack it
      ansible.builtin.unarchive:
        src: "{{ _trex_staging }}/trex.tar.gz"
        dest: "{{ _trex_staging }}/release"
        remote_src: true
        extra_opts: [--strip-components=1, --no-same-owner]

    - name: Look for the server in it
      ansible.builtin.stat:
        path: "{{ _trex_staging }}/release/_t-rex-64"
        get_checksum: false
      register: _trex_unpacked

    - name: Refuse anything but a release
      ansible.builtin.assert:
        that: _trex_unpacked.stat.exists
        fail_msg: trex_tarball is not a TRex release; its top folder holds no _t-rex-64
        quiet: true

    - name: Move it into place
      ansible.builtin.command:
        argv: [mv, --no-target-directory, "{{ _trex_staging }}/release", "{{ trex_dir }}"]
        creates: "{{ trex_dir }}/_t-rex-64"
  always:
    - name: Remove the staging folder
      ansible.builtin.file:
        path: "{{ _trex_staging }}"
        state: absent
