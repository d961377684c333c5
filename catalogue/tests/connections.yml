---
- name: ethip4{protocol}-{path}-{size}-{kind}
  tags: [eth, ip4, ip4fwd, scale, astf, "{protocol}", "{protocol}_{kind}"]
  traffic: &each {transactions: {protocol: "{protocol}"}}
  axes:
    protocol: &protocols [udp, tcp]
    path:
      ip4base: {blocks: route}
      nat44ed: {tags: [nat44, nat44_endpoint_dependent], traffic: {transactions: {stateful: true}}, blocks: [route, napt]}
    size:
      h1024-p63-s64512: &h1k {tags: hosts_1024, traffic: {sources: 1024, destinations: 1024}}
      h4096-p63-s258048: &h4k {tags: hosts_4096, traffic: {sources: 4096, destinations: 4096}}
      h16384-p63-s1032192: &h16k {tags: hosts_16384, traffic: {sources: 16384, destinations: 16384}}
      h65536-p63-s4128768: &h64k {tags: hosts_65536, traffic: {sources: 65536, destinations: 65536}}
      h262144-p63-s16515072: &h256k {tags: hosts_262144, traffic: {sources: 262144, destinations: 262144}}
    kind: &kinds
      cps: {}
      tput: {traffic: {frame: 100, transactions: {data_frames: 5}}}

- name: ethip4{protocol}-sfdp-{services}-{size}-{kind}
  tags: [eth, ip4, ip4fwd, scale, astf, sfdp, "{protocol}", "{protocol}_{kind}"]
  traffic: {transactions: {protocol: "{protocol}", stateful: true}}
  blocks: [route, sfdp]
  axes:
    protocol: *protocols
    services: {ip4: {}, l4ip4: {blocks: {sfdp: {lifecycle: true}}}}
    size: {h1024-p63-s64512: *h1k, h4096-p63-s258048: *h4k, h16384-p63-s1032192: *h16k, h65536-p63-s4128768: *h64k}
    kind: *kinds

- name: ethip4{protocol}-ip4base-{size}-{kind}-tg
  tags: [tg, astf, "{protocol}", "{protocol}_{kind}"]
  duts: loop
  traffic: *each
  axes: {protocol: *protocols, size: {h1024-p63-s64512: *h1k, h262144-p63-s16515072: *h256k}, kind: *kinds}

# The last is Akraino's case.
- name: ethip4{path}-nginx
  tags: [eth, tcp, http, nginx]
  methods: http
  traffic: {frame: 5, http: [cps, rps]}
  axes:
    path:
      tcphttp-l2bdbase: {tags: l2bdmaclrn, blocks: bridge}
      tcphttp-ip4base: {tags: ip4fwd, blocks: route}
      tcphttp-ip4base-conntrack: {tags: [ip4fwd, conntrack], blocks: [route, conntrack]}
      vxlantcphttp-l2bdbase-conntrack: {tags: [l2bdmaclrn, vxlan, conntrack, akraino], blocks: [overlay, bridge, conntrack]}

- name: ethip4udpvxlan-l2bdbase-conntrack-10kflows
  tags: [eth, udp, l2bdmaclrn, vxlan, conntrack, akraino]
  traffic: {sources: 10, destinations: 10, ports: 1000}
  blocks: [vxlan, bridge, conntrack]
