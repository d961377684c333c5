---
description: A classifier table that permits the test's destinations, on each port that faces the TG.
stage: feature
needs: [routing]
not_with: [nat44, napt, balancer, geneve]
left_out:
  it matches one destination in each direction: traffic.destinations > 1
  the kernel's filter would drop the tunnel's own frames: dut == 'linux' and 'tunnel' in stages
