---
- name: ethip4-ip4scale20k-{n}aroutes
  tags: &tags [eth, ip4, ip4fwd, reconf]
  methods: reconf
  traffic: {destinations: 10000}
  blocks: {route: {host_routes: true}, growth: {what: routes, count: "{n}"}}
  axes: {n: [1, 1k, 100k]}

- name: ethip4udp-ip4base-iacl50sl-{n}aacl-10kflows
  tags: *tags
  methods: reconf
  traffic: {sources: 10, destinations: 10, ports: 1000}
  blocks: {route: {}, acl: {entries: 50}, growth: {what: acl_entries, count: "{n}"}}
  axes: {n: [1, 100]}

- name: ethip4-ip4base-{n}atnl-vxlan
  tags: *tags
  methods: reconf
  traffic: {sources: 253}
  blocks: {route: {}, growth: {what: tunnels, count: "{n}"}}
  axes: {n: [1, 1k]}
