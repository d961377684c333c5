---
- name: "{switch}-eth-{vm}"
  tags: [vm_vhost, vhost, vm, base]
  traffic: {sources: 254}
  axes:
    switch: &plain
      eth-l2xcbase: {tags: [eth, l2xcfwd], blocks: service}
      eth-l2bdbasemaclrn: {tags: [eth, l2bdmaclrn], blocks: {service: {switching: bridge}}}
      ethip4-ip4base: {tags: [eth, ip4fwd], blocks: {service: {switching: route}}}
    vm:
      2vhostvr1024-1vm: {tags: [1vm, vhost_1024]}
      2vhostvr256-1vm: {tags: [1vm, vhost_256], blocks: {service: {ring: 256}}}
      2vhostvr1024-1vm-cfsrr1: {tags: [1vm, vhost_1024, cfs_opt], blocks: {service: {cfsrr1: true}}}
      2vhostvr256-1vm-cfsrr1: {tags: [1vm, vhost_256, cfs_opt], blocks: {service: {ring: 256, cfsrr1: true}}}
      4vhostvr1024-2vm: {tags: [2vm, vhost_1024], blocks: {service: {functions: 2}}}

- name: "{switch}-eth-{vm}"
  tags: [vm_vhost, vhost, vm, 1vm, base, vhost_1024]
  traffic: {sources: 254}
  axes:
    switch: &tagged
      dot1q-l2xcbase: {tags: [dot1q, l2xcfwd], blocks: [vlan, service]}
      dot1q-l2bdbasemaclrn: {tags: [dot1q, l2bdmaclrn], blocks: {vlan: {}, service: {switching: bridge}}}
      ethip4vxlan-l2bdbasemaclrn: {tags: [vxlan, l2bdmaclrn], blocks: {vxlan: {}, service: {switching: bridge}}}
    vm: [2vhostvr1024-1vm]

- name: "{switch}-eth-2{driver}vr1024-1vm-vppl2xc"
  tags: [vm_vhost, vm, 1vm, base, nf_vppl2xc, "{driver}", "{driver}_1024"]
  traffic: {sources: 254}
  axes:
    switch:
      <<: *tagged
      eth-l2xcbase: {tags: [eth, l2xcfwd], blocks: service}
      eth-l2bdbasemaclrn: {tags: [eth, l2bdmaclrn], blocks: {service: {switching: bridge}}}
    driver:
      vhost: {blocks: {service: {program: vpp}}}
      virtio: {blocks: {service: {program: vpp, native: true}}}

- name: ethip4-ip4base-eth-2{driver}vr1024-1vm-vppip4
  tags: [vm_vhost, vm, 1vm, base, eth, ip4fwd, nf_vppip4, "{driver}", "{driver}_1024"]
  traffic: {sources: 253}
  blocks: {service: {switching: route, program: vpp, routing: true}}
  axes: {driver: {vhost: {}, virtio: {blocks: {service: {native: true}}}}}

- name: eth-l2bdscale{macs}maclrn-eth-2vhostvr1024-1vm-cfsrr1
  tags: [vm_vhost, vhost, vm, 1vm, eth, scale, l2bdmaclrn, vhost_1024, cfs_opt, "fib_{macs}"]
  blocks: {service: {switching: bridge, cfsrr1: true}}
  axes:
    macs:
      10k: {traffic: {sources: 5k, destinations: 5k, source_macs: 5k, destination_macs: 5k}}
      100k: {traffic: {sources: 50k, destinations: 50k, source_macs: 50k, destination_macs: 50k}}
      1m: {traffic: {sources: 500k, destinations: 500k, source_macs: 500k, destination_macs: 500k}}

- name: "{bond}-dot1q-{switch}-eth-2vhostvr1024-1vm"
  tags: [vm_vhost, vhost, vm, 1vm, dot1q, vhost_1024, lbond]
  traffic: {sources: 254}
  blocks: [bond, vlan, service]
  axes:
    switch: {l2xcbase: {tags: l2xcfwd}, l2bdbasemaclrn: {tags: l2bdmaclrn, blocks: {service: {switching: bridge}}}}
    bond:
      1lbvpplacp: {tags: [lbond_1l, lbond_vpp, lbond_mode_lacp]}
      1lbdpdk: {note: VPP has dropped DPDK's bonding driver, successor: &bonded "1lbvpplacp-dot1q-{switch}-eth-2vhostvr1024-1vm"}
      2lbvpplacp: {note: a test's path has one cable between two DUTs, successor: *bonded}

- name: ethip4vxlan-l2bdbasemaclrn-eth-iacldstbase-{acl}-2vhostvr1024-1vm
  tags: [vts, vhost, vm, 1vm, vxlan, l2bdmaclrn, vhost_1024]
  note: It runs on a testbed with one DUT, and the ACL is on both tunnels.
  traffic: {sources: 253}
  blocks: {vteps: {}, service: {switching: bridge, tunnelled: true}}
  axes:
    acl:
      noacl: {}
      aclpermit: {tags: acl_permit, blocks: {acl: {inside: true}}}
      aclpermitreflect: {tags: acl_permit_reflect, traffic: {protocol: udp}, blocks: {acl: {inside: true, stateful: true}}}

- name: ethip4-ip4base-2{link}{gso}-iperf3
  tags: [gso, ip4fwd, iperf3]
  methods: bps
  traffic: {frame: 1460, one_way: true}
  blocks: {service: {functions: 2, wiring: endpoints, program: iperf3, threads: core}, iperf_pair: {}}
  axes:
    link: {vhost: {tags: [vhost, vm]}, tap: {tags: tap, blocks: {service: {runtime: namespace}}}}
    gso: {"": {tags: gso_false}, -gso: {tags: gso_true, blocks: {service: {gso: true}}}}

- name: "{switch}-eth-2memif-{container}"
  tags: [container_memif, memif, base]
  traffic: {sources: 254}
  axes:
    switch:
      <<: *plain
      dot1q-l2bdbasemaclrn: {tags: [dot1q, l2bdmaclrn], blocks: {vlan: {}, service: {switching: bridge}}}
    container:
      1dcr: {tags: docker, blocks: {service: {runtime: container, program: vpp}}}
      dma-1dcr: {tags: [docker, dma], blocks: {service: {runtime: container, program: vpp, dma: true}}}
      1lxc: {tags: lxc, blocks: {service: {runtime: lxc, program: vpp}}}

- name: eth-l2xcbase-eth-1memif-1dcr
  tags: [container_memif, memif, docker]
  note: the vswitch keeps both ports, so a container cannot have one
  successor: eth-l2xcbase-eth-2memif-1dcr

- name: eth-l2xcbase-eth-4memif-2{container}-testpmd
  tags: [container_memif, memif, eth, l2xcfwd, nf_testpmd]
  note: It is not one of CSIT's.
  traffic: {sources: 254}
  blocks: {service: {functions: 2}}
  axes: {container: {dcr: {tags: docker, blocks: {service: {runtime: container}}}, lxc: {tags: lxc, blocks: {service: {runtime: lxc}}}}}

- name: eth-1drc{switch}-eth-{pods}-k8s
  tags: [kubernetes, k8s, memif, eth]
  note: The vswitch runs on the host, and its functions in pods.
  traffic: {sources: 254}
  blocks: {service: {runtime: pod, program: vpp, threads: core}}
  axes:
    switch: {l2xcbase: {tags: l2xcfwd}, l2bdbasemaclrn: {tags: l2bdmaclrn, blocks: {service: {switching: bridge}}}}
    pods:
      2memif-1drcl2xc-1paral: {tags: parallel, blocks: {service: {wiring: parallel}}}
      2memif-2drcl2xc-1horiz: {tags: horizontal, blocks: {service: {wiring: horizontal, functions: 2}}}
      2memif-4drcl2xc-1horiz: {tags: horizontal, blocks: {service: {wiring: horizontal, functions: 4}}}
      4memif-2drcl2xc-1chain: {tags: chain, blocks: {service: {functions: 2}}}
      8memif-4drcl2xc-1chain: {tags: chain, blocks: {service: {functions: 4}}}

- name: eth-l2xcbase-2vf-testpmd-k8s
  tags: [kubernetes, k8s, eth, l2xcfwd]
  note: It is not one of CSIT's.
  duts: pod
  traffic: {sources: 254}
  blocks: {service: {runtime: vf-pod}}
