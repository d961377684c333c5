---
description: Connection tracking on the first DUT. New and established connections pass, and other IP is dropped.
stage: feature
parameters:
  max_connections: 3000000
linux_programs: conntrack
left_out:
  the kernel's limit on connections is the whole host's, and is never lowered: dut == 'linux' and max_connections < 3000000
  the kernel's cross-connect passes no filter: dut == 'linux' and 'xconnect' in blocks
  its rules would take the place of the ACL's: dut != 'linux' and 'acl' in blocks
  it is written for IPv4 on this DUT: traffic.ip != 4 and (dut != 'linux' or 'route' in blocks)
