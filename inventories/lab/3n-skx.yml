---
# Three 2-socket Xeon Skylake servers in a ring.
# Set each ansible_host, and each port's PCI address (lspci -D) and link. Delete the ports that you lack.
# Two ports with one link name are one cable.
3n-skx:
  vars:
    ansible_become: true
    testbed_generator: trex
    testbed_dut: vpp
  hosts:
    3n-skx-tg:
      ansible_host: fill-me-in.invalid
      testbed_role: tg
      testbed_ports:
        x710_0: {pci: "0000:18:00.0", nic: x710, link: x710-west}
        x710_1: {pci: "0000:18:00.1", nic: x710, link: x710-east}
        xxv710_0: {pci: "0000:3b:00.0", nic: xxv710, link: xxv710-west}
        xxv710_1: {pci: "0000:3b:00.1", nic: xxv710, link: xxv710-east}
        loop_0: {pci: "0000:af:00.0", nic: x710, link: loop}
        loop_1: {pci: "0000:af:00.1", nic: x710, link: loop}
    3n-skx-dut1:
      ansible_host: fill-me-in.invalid
      testbed_role: dut
      testbed_ports:
        x710_0: {pci: "0000:18:00.0", nic: x710, link: x710-west}
        x710_1: {pci: "0000:18:00.1", nic: x710, link: x710-middle}
        xxv710_0: {pci: "0000:3b:00.0", nic: xxv710, link: xxv710-west}
        xxv710_1: {pci: "0000:3b:00.1", nic: xxv710, link: xxv710-middle}
    3n-skx-dut2:
      ansible_host: fill-me-in.invalid
      testbed_role: dut
      testbed_ports:
        x710_0: {pci: "0000:18:00.0", nic: x710, link: x710-middle}
        x710_1: {pci: "0000:18:00.1", nic: x710, link: x710-east}
        xxv710_0: {pci: "0000:3b:00.0", nic: xxv710, link: xxv710-middle}
        xxv710_1: {pci: "0000:3b:00.1", nic: xxv710, link: xxv710-east}
