---
# One Xeon Skylake server under two names, with its two NICs cabled to each other.
# Set each ansible_host, and each port's PCI address (lspci -D) and link. Delete the ports that you lack.
# Two ports with one link name are one cable.
1n-skx:
  vars:
    ansible_become: true
    testbed_generator: trex
    testbed_dut: vpp
    ansible_host: fill-me-in.invalid
  hosts:
    1n-skx-tg:
      testbed_role: tg
      testbed_ports:
        x710_0: {pci: "0000:18:00.0", nic: x710, link: x710-west}
        x710_1: {pci: "0000:18:00.1", nic: x710, link: x710-east}
    1n-skx-dut1:
      testbed_role: dut
      testbed_ports:
        x710_0: {pci: "0000:3b:00.0", nic: x710, link: x710-west}
        x710_1: {pci: "0000:3b:00.1", nic: x710, link: x710-east}
