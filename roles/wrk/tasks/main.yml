---
- name: Install the HTTP client and server, and the tools that give each a port
  ansible.builtin.include_role:
    name: dataplane.bench.packages
  vars:
    packages_programs: [wrk, nginx, ip, ethtool, sysctl]
