---
# A TG and a DUT, built from namespaces on this machine for each run.
2n-veth:
  vars:
    testbed_embedded: true
    ansible_connection: dataplane.bench.netns
  hosts:
    2n-veth-tg:
      testbed_role: tg
      testbed_ports:
        p0: {interface: p0, nic: veth, link: west}
        p1: {interface: p1, nic: veth, link: east}
        p2: {interface: p2, nic: veth, link: loop}
        p3: {interface: p3, nic: veth, link: loop}
    2n-veth-dut1:
      testbed_role: dut
      testbed_ports:
        p0: {interface: p0, nic: veth, link: west}
        p1: {interface: p1, nic: veth, link: east}
