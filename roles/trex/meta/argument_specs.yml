---
argument_specs:
  main:
    short_description: Install TRex, and start or stop it
    options:
      trex_state:
        description: C(present) only installs. A benchmark starts and stops TRex itself.
        type: str
        default: started
        choices:
          - present
          - started
          - stopped
      trex_version:
        description: The release to install.
        type: str
        default: v3.08
      trex_dir:
        description: The release's folder. If it holds a server already, nothing is installed.
        type: str
        default: /opt/trex/{{ trex_version }}
      trex_tarball:
        description: A URL, or a file on the controller.
        type: str
        default: https://trex-tgn.cisco.com/trex/release/{{ trex_version }}.tar.gz
      trex_checksum:
        description: >-
          The tarball's SHA-256. That of the default release is built in. Another download needs it unless its server's
          certificate can be verified, which that of TRex's own site cannot.
        type: str
        default: ""
      trex_validate_certs:
        description: Verify the download server's certificate. TRex's own site is not verified when the checksum is known.
        type: bool
        default: true
      trex_ports:
        description: Two ports to start on, each with C(pci) or C(interface). By default the first two of C(testbed_ports).
        type: list
        default: "{{ (testbed_ports | default({})).values() | list | batch(2) | first | default([]) }}"
        elements: dict
      trex_cores:
        description: >-
          The most cores that send. Two more serve control and latency.
          0 is 8, or 16 for ports of 100 Gbps, or fewer if the card has few queues.
        type: int
        default: 0
      trex_memory_mb:
        description: >-
          Its memory, on the NUMA node of its ports.
          0 is 4096, or 8192 with over 8 cores if the node has that much in hugepages, or at most 1024 if one core sends.
        type: int
        default: 0
      trex_arguments:
        description: More arguments for the server.
        type: list
        default: []
        elements: str
      trex_cfg:
        description: More keys for C(trex_cfg.yaml), such as C(rx_desc). C(ext_dpdk_opt) and C(port_info) are added to what is generated.
        type: dict
        default: {}
