---
description: VPP's stateful data plane in front of its routing, with or without the service that follows TCP and UDP sessions.
stage: feature
needs: [routing, ip4]
not_with: [table, tunnel]
parameters:
  lifecycle: false
derived:
  log2: (traffic.sessions - 1).bit_length() + 1
  fresh: traffic.transactions and traffic.transactions.needs_reset
left_out:
  it needs stateful transactions: not (traffic.transactions and traffic.transactions.stateful)
