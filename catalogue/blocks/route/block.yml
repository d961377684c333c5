---
description: IPv4 or IPv6 routing, with one route to the hosts of each TG port, or one for each destination.
routed: true
external: true
parameters:
  host_routes: false
