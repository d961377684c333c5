---
description: Connection tracking on the first DUT. New and established connections pass, and other IP is dropped.
parameters:
  max_connections: 3000000
linux_programs: conntrack
left_out:
  the kernel's limit on connections is the whole host's, and is never lowered: dut == 'linux' and max_connections < 3000000
