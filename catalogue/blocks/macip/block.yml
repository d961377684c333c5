---
description: A MAC-IP ACL on each port of the first DUT, with entries that no frame matches and then one permit.
stage: feature
needs: [switching, ip4]
parameters:
  entries: 1
left_out:
  the kernel's cross-connect passes no filter: dut == 'linux' and 'xconnect' in blocks
  it permits the MAC addresses of traffic.source_macs: traffic.source_macs == 1
