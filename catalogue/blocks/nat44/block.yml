---
description: NAT44 on the first DUT, whose inside is its first port. Sessions last for the whole test.
stage: feature
needs: [routing, ip4]
not_with: [table, tunnel]
parameters:
  mode: [deterministic, endpoint-dependent]
  hosts_an_address: 1024
derived:
  sessions: traffic.sources * traffic.ports
  sharing: 1 if traffic.sources == 1 and hosts_an_address == 1024 else hosts_an_address
  pool_size: (traffic.sources + sharing - 1) // sharing
  ports_a_host: 64512 // sharing
flows: sessions
address_pairs: pool_size
left_out:
  its pool would need more than 256 addresses: pool_size > 256
  replies need a session on each of a host's outside ports: not traffic.one_way and sessions > 1 and traffic.ports != ports_a_host
  replies cannot know the ports that an endpoint-dependent NAT picks: not traffic.one_way and mode != 'deterministic'
  the kernel has no deterministic NAT: dut == 'linux' and mode == 'deterministic'
