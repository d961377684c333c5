---
# One Xeon Skylake server under two names, with its four NICs cabled in pairs.
# Set each ansible_host, and each port's PCI address (lspci -D) and link. Delete the ports that you lack.
# Two ports with one link name are one cable.
# Measuring runs use the first pair of NICs. The second pair carries VFs, whose VLANs make four separate rings,
# so that four functional runs can share the server. TRex cannot share an X710 with VFs on its other ports.
1n-skx:
  vars:
    ansible_become: true
    testbed_generator: trex
    testbed_dut: vpp
    ansible_host: fill-me-in.invalid
    sriov_devices:
      - {pci: "0000:1a:00.0", scheme: true, count: 4}
      - {pci: "0000:1a:00.1", scheme: true, count: 4}
      - {pci: "0000:3d:00.0", scheme: true, count: 4}
      - {pci: "0000:3d:00.1", scheme: true, count: 4}
  hosts:
    1n-skx-tg:
      testbed_role: tg
      testbed_ports:
        x710_0: {pci: "0000:18:00.0", nic: x710, link: x710-west}
        x710_1: {pci: "0000:18:00.1", nic: x710, link: x710-east}
        vf0_0: {pci: "0000:1a:02.0", nic: x710, link: vf0-west, vf: true, vlan: 1100}
        vf0_1: {pci: "0000:1a:0a.0", nic: x710, link: vf0-east, vf: true, vlan: 1200}
        vf1_0: {pci: "0000:1a:02.1", nic: x710, link: vf1-west, vf: true, vlan: 1101}
        vf1_1: {pci: "0000:1a:0a.1", nic: x710, link: vf1-east, vf: true, vlan: 1201}
        vf2_0: {pci: "0000:1a:02.2", nic: x710, link: vf2-west, vf: true, vlan: 1102}
        vf2_1: {pci: "0000:1a:0a.2", nic: x710, link: vf2-east, vf: true, vlan: 1202}
        vf3_0: {pci: "0000:1a:02.3", nic: x710, link: vf3-west, vf: true, vlan: 1103}
        vf3_1: {pci: "0000:1a:0a.3", nic: x710, link: vf3-east, vf: true, vlan: 1203}
    1n-skx-dut1:
      testbed_role: dut
      testbed_ports:
        x710_0: {pci: "0000:3b:00.0", nic: x710, link: x710-west}
        x710_1: {pci: "0000:3b:00.1", nic: x710, link: x710-east}
        vf0_0: {pci: "0000:3d:02.0", nic: x710, link: vf0-west, vf: true, vlan: 1100}
        vf0_1: {pci: "0000:3d:0a.0", nic: x710, link: vf0-east, vf: true, vlan: 1200}
        vf1_0: {pci: "0000:3d:02.1", nic: x710, link: vf1-west, vf: true, vlan: 1101}
        vf1_1: {pci: "0000:3d:0a.1", nic: x710, link: vf1-east, vf: true, vlan: 1201}
        vf2_0: {pci: "0000:3d:02.2", nic: x710, link: vf2-west, vf: true, vlan: 1102}
        vf2_1: {pci: "0000:3d:0a.2", nic: x710, link: vf2-east, vf: true, vlan: 1202}
        vf3_0: {pci: "0000:3d:02.3", nic: x710, link: vf3-west, vf: true, vlan: 1103}
        vf3_1: {pci: "0000:3d:0a.3", nic: x710, link: vf3-east, vf: true, vlan: 1203}
