---
description: One bridge domain that learns MAC addresses.
stage: forwarding
external: true
derived:
  macs_sent: traffic.source_macs * (1 if traffic.one_way else 2)
