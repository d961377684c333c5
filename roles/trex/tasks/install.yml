---
- name: Refuse a download that nothing vouches for
  ansible.builtin.assert:
    that: not _trex_is_url or _trex_checksum | length > 0 or (trex_tarball is match('https://') and trex_validate_certs | bool)
    fail_msg: set trex_checksum (sha256:...) to download TRex without a verified HTTPS connection
    quiet: true

- name: Refuse a release that is for another CPU
  when: _trex_is_official
  block:
    - name: Find the host's architecture
      ansible.builtin.setup:
        gather_subset: ["!all", "!min", platform]

    - name: Compare it with the release's
      ansible.builtin.assert:
        that: ansible_facts.architecture == 'x86_64'
        fail_msg: >-
          TRex's releases are for x86_64 only, and this host is {{ ansible_facts.architecture }};
          build TRex on such a host and set trex_dir or trex_tarball, or choose another generator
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
    - name: Look for the folder above
      ansible.builtin.stat:
        path: "{{ _trex_staging | dirname }}"
      register: _trex_parent

    - name: Make a staging folder
      ansible.builtin.file:
        path: "{{ _trex_staging }}/release"
        state: directory
        mode: "0755"

    - name: Download the tarball
      ansible.builtin.get_url:
        url: "{{ trex_tarball }}"
        dest: "{{ _trex_staging }}/trex.tar.gz"
        validate_certs: "{{ _trex_verifies_site }}"
        timeout: 60
        mode: "0600"
      when: _trex_is_url
      no_log: "{{ trex_tarball is search('://[^/]*@') }}"
      register: _trex_download
      failed_when: _trex_download is failed and 'CERTIFICATE_VERIFY_FAILED' not in _trex_download.msg | default('')

    - name: Say how to do without the server's certificate
      ansible.builtin.assert:
        that: "'CERTIFICATE_VERIFY_FAILED' not in _trex_download.msg | default('')"
        fail_msg: >-
          the certificate of {{ trex_tarball | urlsplit('hostname') }} cannot be verified. Download the tarball with a browser and set
          trex_tarball to that file, or set trex_checksum to its SHA-256{{ '' if _trex_is_official else ' and trex_validate_certs to false' }}
        quiet: true
      when: _trex_is_url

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
        that: _trex_checksum in ['', _trex_fetched.stat.checksum]
        fail_msg: the TRex tarball has the checksum sha256:{{ _trex_fetched.stat.checksum }}, not sha256:{{ _trex_checksum }}
        quiet: true

    - name: Unpack it
      ansible.builtin.unarchive:
        src: "{{ _trex_staging }}/trex.tar.gz"
        dest: "{{ _trex_staging }}/release"
        remote_src: true
        extra_opts: [--strip-components=1, --no-same-owner]

    - name: Refuse anything but a release that can run here
      dataplane.bench.trex_release:
        dir: "{{ _trex_staging }}/release"

    - name: Move it into place
      ansible.builtin.command:
        argv: [mv, --no-target-directory, "{{ _trex_staging }}/release", "{{ trex_dir }}"]
        creates: "{{ trex_dir }}/_t-rex-64"
  always:
    - name: Remove the staging folder
      ansible.builtin.file:
        path: "{{ _trex_staging }}"
        state: absent

    - name: Remove the folder above, if it was made for nothing
      ansible.builtin.command:
        argv: [rmdir, --ignore-fail-on-non-empty, "{{ _trex_staging | dirname }}"]
      changed_when: false
      when: not _trex_parent.stat.exists | default(true)
