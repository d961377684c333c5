---
- name: ethip{v}-ip{v}base{feature}
  tags: [functional, "ip{v}fwd"]
  methods: functional
  traffic: {ip: "{v}", protocol: udp}
  axes:
    v: [4, 6]
    feature:
      -rpf: {tags: urpf, blocks: [route, urpf]}
      vrf: {tags: vrf, blocks: [vrf, route]}
      -spanrx: {tags: span, blocks: [route, span]}

- name: ethip{v}-ip{v}base-ip{v}{feature}
  tags: [functional, "ip{v}fwd"]
  methods: functional
  traffic: {ip: "{v}", protocol: udp}
  axes:
    v: [4, 6]
    feature:
      dhcpproxy: {tags: dhcp, blocks: [route, dhcp_relay]}
      ipfixbase: {tags: ipfix, blocks: [route, ipfix]}

- {name: ethip4-ip4base-ip4dhcpclient, tags: [functional, dhcp], methods: functional, blocks: dhcp_client}
- {name: ethip4-ip4base-eth-1tap, tags: [functional, tuntap], methods: functional, blocks: tap}
- {name: ethip4gre-ip4base, tags: [functional, ip4fwd, encap, gre], methods: functional, blocks: [gre, route], traffic: {sources: 253}}
