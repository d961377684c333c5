---
trex_state: started
trex_version: v3.08
trex_dir: /opt/trex/{{ trex_version }}
trex_tarball: https://trex-tgn.cisco.com/trex/release/{{ trex_version }}.tar.gz
trex_checksum: ""
trex_validate_certs: true
trex_ports: "{{ (testbed_ports | default({})).values() | list | batch(2) | first | default([]) }}"
trex_cores: 0
trex_memory_mb: 0
trex_arguments: []
trex_cfg: {}
