---
# Three 2-socket Xeon Haswell servers in a ring, without SMT.
# Set each ansible_host, and each port's PCI address (lspci -D) and link. Delete the ports that you lack.
# Two ports with one link name are one cable.
3n-hsw:
  vars:
    ansible_become: true
    testbed_generator: trex
    testbed_dut: vpp
  hosts:
    3n-hsw-tg:
      ansible_host: fill-me-in.invalid
      testbed_role: tg
      testbed_ports:
        x710_0: {pci: "0000:05:00.0", nic: x710, link: x710-west}
        x710_1: {pci: "0000:05:00.1", nic: x710, link: x710-east}
        xl710_0: {pci: "0000:0d:00.0", nic: xl710, link: xl710-west}
        xl710_1: {pci: "0000:0d:00.1", nic: xl710, link: xl710-east}
        x710_2: {pci: "0000:88:00.0", nic: x710, link: x520-west}
        x710_3: {pci: "0000:88:00.1", nic: x710, link: x520-east}
        loop_0: {pci: "0000:8a:00.0", nic: x710, link: loop}
        loop_1: {pci: "0000:8a:00.1", nic: x710, link: loop}
    3n-hsw-dut1:
      ansible_host: fill-me-in.invalid
      testbed_role: dut
      testbed_ports:
        x710_0: {pci: "0000:0a:00.0", nic: x710, link: x710-west}
        x710_1: {pci: "0000:0a:00.1", nic: x710, link: x710-middle}
        xl710_0: {pci: "0000:85:00.0", nic: xl710, link: xl710-west}
        xl710_1: {pci: "0000:85:00.1", nic: xl710, link: xl710-middle}
        x520_0: {pci: "0000:05:00.0", nic: x520, link: x520-west}
        x520_1: {pci: "0000:05:00.1", nic: x520, link: x520-middle}
    3n-hsw-dut2:
      ansible_host: fill-me-in.invalid
      testbed_role: dut
      testbed_ports:
        x710_0: {pci: "0000:0a:00.0", nic: x710, link: x710-middle}
        x710_1: {pci: "0000:0a:00.1", nic: x710, link: x710-east}
        xl710_0: {pci: "0000:85:00.0", nic: xl710, link: xl710-middle}
        xl710_1: {pci: "0000:85:00.1", nic: xl710, link: xl710-east}
        x520_0: {pci: "0000:05:00.0", nic: x520, link: x520-middle}
        x520_1: {pci: "0000:05:00.1", nic: x520, link: x520-east}
