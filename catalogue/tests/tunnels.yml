---
- name: ethip4vxlan-{mode}
  tags: [ip4_tunnels, encap, vxlan, l2ovrlay, ip4unrlay]
  traffic: {sources: 254}
  blocks: vxlan
  axes:
    mode:
      l2xcbase: {tags: l2xcfwd, blocks: xconnect}
      l2bdbasemaclrn: {tags: l2bdmaclrn, blocks: bridge}

- name: dot1q--ethip4vxlan-l2bdscale{n}l2bd{n}vlan{n}vxlan
  tags: [ip4_tunnels, encap, vxlan, l2ovrlay, ip4unrlay, l2bdmaclrn, scale, dot1q, "l2bd_{n}", "vlan_{n}", "vxlan_{n}"]
  traffic: {sources: 254, destinations: 254, random: true}
  blocks: {vxlan: {vlans: "{n}"}}
  axes: {n: [1, 10, 100, 1k]}

- name: ethip4--ethip4udpgeneve-{n}tun-ip4base
  tags: [ip4_tunnels, encap, ip4fwd, geneve, geneve_l3mode, "geneve4_{n}tun"]
  blocks: {geneve: {tunnels: "{n}"}, route: {}}
  axes:
    n:
      1: {traffic: {sources: 256, destinations: 256}}
      4: {tags: scale, traffic: {sources: 1024, destinations: 1024}}
      16: {tags: scale, traffic: {sources: 4096, destinations: 4096}}
      64: {tags: scale, traffic: {sources: 16384, destinations: 16384}}
      256: {tags: scale, traffic: {sources: 65536, destinations: 65536}}
      1024: {tags: scale, traffic: {sources: 262144, destinations: 262144}}

- name: ethip4gtpu{kind}
  tags: [ip4_tunnels, encap, ip4fwd, gtpu]
  traffic: {sources: 253}
  blocks: [gtpu, route]
  axes:
    kind:
      sw-ip4base: {}
      sw-ip4base-reassembly: {tags: reassembly, blocks: fragment}
      hw-ip4base: {tags: gtpu_hwaccel, blocks: {gtpu: {offload: true}}}

- name: ethip{inner}lispip{outer}-ip{inner}base
  tags: ["ip{inner}_tunnels", encap, lisp, "ip{inner}fwd", "ip{inner}ovrlay", "ip{outer}unrlay"]
  traffic: {ip: "{inner}", sources: 253}
  blocks: {lisp: {underlay: "ip{outer}"}, route: {}}
  axes: {inner: [4, 6], outer: [4, 6]}

- name: ethip4udpwireguard{n}tnl{engine}-ip4base
  tags: [ip4_tunnels, ip4fwd, wireguard, "tnl_{n}"]
  traffic: {sources: "{n}", destinations: "{n}"}
  blocks: [wireguard, route]
  axes:
    n: [1, 2, 4, 8, 100, 1000]
    engine: {sw: {}, hwasync: {tags: [async, qat], blocks: {qat: {protocol: wireguard}}}}

- name: ethip6{kind}
  tags: [eth, ip6fwd, feature, srv6]
  traffic: {ip: 6, sources: 253}
  blocks: [srv6, route]
  axes:
    kind:
      ip6-ip6base-srv6enc1sid: {tags: srv6_1sid}
      srhip6-ip6base-srv6enc2sids: {tags: srv6_2sid_decap, blocks: {srv6: {sids: 2}}}
      srhip6-ip6base-srv6enc2sids-nodecaps: {tags: srv6_2sid_nodecap, blocks: {srv6: {sids: 2, end: none}}}

- name: ethip6srhip6-ip6base-srv6proxy-{kind}
  tags: [eth, ip6fwd, feature, srv6, memif, srv6_proxy, "srv6_proxy_{kind}"]
  traffic: {ip: 6, sources: 253}
  blocks: {srv6: {sids: 3, end: "{kind}"}, route: {}}
  note: The service function is a second VPP on a core of its own, as in CSIT, but not in a container
  axes: {kind: [dyn, masq, stat]}
