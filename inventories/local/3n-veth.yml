---
# A TG and two DUTs in a ring, built from namespaces on this machine for each run.
3n-veth:
  vars:
    testbed_embedded: true
    ansible_connection: dataplane.bench.netns
  hosts:
    3n-veth-tg:
      testbed_role: tg
      testbed_ports:
        p0: {interface: p0, nic: veth, link: west}
        p1: {interface: p1, nic: veth, link: east}
        p2: {interface: p2, nic: veth, link: loop}
        p3: {interface: p3, nic: veth, link: loop}
    3n-veth-dut1:
      testbed_role: dut
      testbed_ports:
        p0: {interface: p0, nic: veth, link: west}
        p1: {interface: p1, nic: veth, link: middle}
    3n-veth-dut2:
      testbed_role: dut
      testbed_ports:
        p0: {interface: p0, nic: veth, link: middle}
        p1: {interface: p1, nic: veth, link: east}
