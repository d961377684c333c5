---
description: An outbound IPsec policy database on each port of the first DUT. Its last entry matches, and bypasses IPsec.
stage: feature
needs: [routing, ip4]
not_with: [tunnel, nat44, napt, balancer]
parameters:
  entries: 1
  cache: false
setup_s: entries / 50 if cache else 0
