---
description: A two-rate policer that drops nothing and marks up to 150 frames a second AF22, on each port that faces the TG.
stage: feature
needs: [routing, ip4]
not_with: [nat44, napt, balancer, geneve]
left_out:
  it matches one destination in each direction: traffic.destinations > 1
  it would share the classifier's table: dut == 'vpp' and 'classifier' in blocks
