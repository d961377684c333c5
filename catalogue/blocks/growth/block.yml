---
description: What the method `reconf` adds to a routing DUT under load. No frame uses it. ACL entries need the block `acl`.
stage: feature
needs: [routing]
not_with: [geneve, ipsec, wireguard]
parameters:
  what: [routes, acl_entries, tunnels]
  count: 1
left_out:
  its command would be longer than VPP reads: what == 'acl_entries' and count > 10000
  ACL entries need the block 'acl': what == 'acl_entries' and 'acl' not in blocks
