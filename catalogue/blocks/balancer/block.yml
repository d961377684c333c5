---
description: A load balancer with one virtual address and six servers, reached by GRE (maglev), by a DSCP mark (l3dsr) or by NAT.
parameters:
  mode: [maglev, l3dsr, nat4]
overhead_bytes: 24 if mode == 'maglev' else 0
flows: 6
linux_programs: ipvsadm
left_out:
  IPVS has no DSCP mode, and passes no reply without a connection: dut == 'linux' and mode != 'maglev'
  it needs one DUT: dut_count != 1
