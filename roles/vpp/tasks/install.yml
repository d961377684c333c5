---
- name: Find the distribution
  ansible.builtin.setup:
    gather_subset: ["!all", "!min", distribution, pkg_mgr]

- name: Refuse a release that is not one
  ansible.builtin.assert:
    that: _vpp_release is match('(\d\d\.\d\d)?$')
    fail_msg: vpp_release must look like 26.06, not '{{ vpp_release }}'
    quiet: true

# The package would start its own VPP, which takes every NIC that is down.
- name: Mask the package's service
  ansible.builtin.file:
    src: /dev/null
    dest: /etc/systemd/system/vpp.service
    state: link
    follow: false

# Both kinds of package keep a configuration file that is there already.
- name: Keep the package from setting hugepages, now or at boot
  ansible.builtin.copy:
    dest: /etc/sysctl.d/80-vpp.conf
    content: "# Left empty by dataplane.bench, whose host_tuning role sets the hugepages.\n"
    mode: "0644"

- name: Install from {{ 'local packages' if vpp_packages else 'the repository' }}
  ansible.builtin.include_tasks: "{{ 'local' if vpp_packages else 'repository' }}.yml"
