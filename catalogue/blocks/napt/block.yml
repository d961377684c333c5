---
description: Endpoint-dependent NAT44 for transactions, on the first DUT, with an outside address for each 1,024 clients.
stage: feature
needs: [routing, ip4]
not_with: [table, tunnel, nat44]
derived:
  sessions: traffic.sessions
  pool_size: (traffic.sources + 1023) // 1024
  fresh: traffic.transactions and traffic.transactions.needs_reset
linux_programs: conntrack
address_pairs: pool_size
left_out:
  it needs stateful transactions: not (traffic.transactions and traffic.transactions.stateful)
  its pool would need more than 256 addresses: pool_size > 256
