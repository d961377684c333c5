---
description: A load balancer with one virtual address and six servers, reached by GRE (maglev), by a DSCP mark (l3dsr) or by NAT.
stage: feature
needs: [routing, ip4]
not_with: [table, tunnel, nat44, napt, service]
parameters:
  mode: [maglev, l3dsr, nat4]
overhead_bytes: 24 if mode == 'maglev' else 0
flows: 6
linux_programs: ipvsadm
rewrites_ip_header: mode != 'nat4'
left_out:
  IPVS has no DSCP mode, and passes no reply without a connection: dut == 'linux' and mode != 'maglev'
  it needs one DUT: dut_count != 1
  the kernel needs this block before 'route': dut == 'linux' and 'forwarding' in stages[:blocks.index('balancer')]
