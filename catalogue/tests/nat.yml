---
- name: ethip4udp-{size}
  tags: [eth, ip4, ip4fwd, feature, nat44, nat44_deterministic, udp, udp_bidir]
  blocks: [route, nat44]
  traffic: {protocol: udp, ports: 63}
  axes:
    size:
      nat44det-h1-p1-s1: {tags: base, traffic: {ports: 1}}
      nat44det-h1024-p63-s64512: &h1k {tags: [scale, hosts_1024], traffic: {sources: 1024}}
      nat44det-h4096-p63-s258048: &h4k {tags: [scale, hosts_4096], traffic: {sources: 4096}}
      nat44det-h16384-p63-s1032192: &h16k {tags: [scale, hosts_16384], traffic: {sources: 16384}}
      nat44det-h65536-p63-s4128758: &h64k {tags: [scale, hosts_65536], traffic: {sources: 65536}}
      nat44det-h262144-p63-s16515072: &h256k {tags: [scale, hosts_262144], traffic: {sources: 262144}}

- name: ethip4udp-nat44ed-{size}-udir
  tags: [eth, ip4, ip4fwd, feature, nat44, nat44_endpoint_dependent, udp, udp_udir]
  blocks: {route: {}, nat44: {mode: endpoint-dependent}}
  traffic: {ports: 63, one_way: true}
  axes:
    size:
      h1024-p63-s64512: *h1k
      h4096-p63-s258048: *h4k
      h16384-p63-s1032192: *h16k
      h65536-p63-s4128768: *h64k
      h262144-p63-s16515072: *h256k

# CSIT 19.01's tests of the NAT plugin's deterministic mode, which is now the plugin det44.
- name: ethip4udp-ip4{size}-nat44
  tags: &old [eth, ip4, ip4fwd, feature, nat44]
  blocks: &wide {route: {}, nat44: {hosts_an_address: 4096}}
  axes:
    size:
      base: {tags: base, traffic: {protocol: udp}}
      base-udpsrcscale15: {tags: src_user_1, traffic: {ports: 15}}

- name: ethip4udp-ip4scale{hosts}-udpsrcscale15-nat44
  tags: *old
  blocks: *wide
  traffic: {sources: "{hosts}", ports: 15}
  axes:
    hosts: {10: &users {tags: [scale, "src_user_{hosts}"]}, 100: *users, 1000: *users, 2000: *users, 4000: *users}
