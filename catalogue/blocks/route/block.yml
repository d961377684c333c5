---
description: IPv4 or IPv6 routing, with one route to the hosts of each TG port, or one for each destination.
stage: forwarding
routed: true
external: true
parameters:
  host_routes: false
derived:
  routes: traffic.destinations if host_routes else 1
  bits: 32 if traffic.ip == 4 else 128
setup_s: routes / 150000
