---
- name: eth{ip}-{ip}{kind}
  tags: [eth]
  blocks: route
  traffic: {sources: 253}
  axes:
    ip: &versions
      ip4: {tags: [ip4, ip4fwd]}
      ip6: {tags: [ip6, ip6fwd], traffic: {ip: 6}}
    kind:
      base: {tags: [base, "{ip}base"]}
      base-iacldstbase: {tags: [feature, iacldst], blocks: classifier}
      base-adlalwlistbase: {tags: [feature, adlalwlist], blocks: adl}
      base-copwhtlistbase:
        tags: [feature, copwhlist]
        note: VPP has dropped COP
        successor: eth{ip}-{ip}base-adlalwlistbase

- {name: eth-ip4base, tags: [eth, ip4, ip4fwd, drv_avf], blocks: route, traffic: {sources: 253},
   note: CSIT 19.01's name for ethip4-ip4base on the AVF driver. Choose that with benchmark_driver=iavf}

- {name: ethip4-ip4base-ipolicemarkbase, tags: [eth, ip4, ip4fwd, feature, police_mark], blocks: [route, policer], traffic: {sources: 253}}

- name: dot1q-{ip}base
  tags: [dot1q, base, "{ip}base"]
  blocks: [vlan, route]
  traffic: {sources: 253}
  axes: {ip: *versions}

- name: eth{ip}-{ip}scale{routes}{order}
  tags: [eth, scale, "{routes}", "fib_{routes}"]
  blocks: {route: {host_routes: true}}
  axes:
    ip: *versions
    routes:
      20k: {traffic: {destinations: 10k}}
      200k: {traffic: {destinations: 100k}}
      2m: {traffic: {destinations: 1m}}
      60k: {traffic: {destinations: 30k}, note: &six CSIT spreads these routes and flows over three pairs of ports; here they share one}
      600k: {traffic: {destinations: 300k}, note: *six}
      6m: {traffic: {destinations: 3m}, note: *six}
    order:
      "": {}
      -rnd: {tags: [rnd, "{ip}_rnd"], traffic: {random: true}}

- name: eth{ip}-{ip}scale{routes}
  tags: [eth, scale, "{routes}", "fib_{routes}"]
  blocks: {route: {host_routes: true}}
  axes:
    ip: *versions
    routes:
      100k: {traffic: {destinations: 50k}}
      1m: {traffic: {destinations: 500k}}

- name: ethip4-loadbalancer-{mode}
  tags: [eth, lb, "loadbalancer_{mode}"]
  blocks: {balancer: {mode: "{mode}"}, route: {}}
  traffic: {sources: 6, protocol: udp}
  axes:
    mode:
      maglev: {traffic: {one_way: true}}
      l3dsr: {traffic: {one_way: true}}
      nat4: {note: "VPP 26.06 leaves a wrong UDP checksum and swaps the bytes of a reply's source port, so the method functional fails there"}
