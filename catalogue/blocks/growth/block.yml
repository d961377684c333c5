---
description: What the method `reconf` adds to a routing DUT under load. No frame uses it. ACL entries need the block `acl`.
parameters:
  what: [routes, acl_entries, tunnels]
  count: 1
left_out:
  its command would be longer than VPP reads: what == 'acl_entries' and count > 10000
