---
- name: eth{ip}-{ip}{size}
  tags: [eth]
  blocks: {route: {}}
  axes:
    ip:
      ip4: {tags: [ip4, ip4fwd]}
      ip6: {tags: [ip6, ip6fwd], traffic: {ip: 6}}
    size:
      base: {tags: base, traffic: {sources: 253}}
      scale20k: {tags: [scale, 20k], traffic: {destinations: 10000}, blocks: {route: {host_routes: true}}}
      scale200k: {tags: [scale, 200k], traffic: {destinations: 100000}, blocks: {route: {host_routes: true}}}
      scale2m: {tags: [scale, 2m], traffic: {destinations: 1000000}, blocks: {route: {host_routes: true}}}

- name: ethip4udp-ip4base-{where}acl{entries}{state}-{flows}flows
  tags: [eth, ip4, ip4fwd, feature, acl]
  blocks: {route: {}, acl: {}}
  axes:
    where:
      i: {tags: iacl}
      o: {tags: oacl, blocks: {acl: {where: output}}}
    entries:
      1: {tags: acl1, blocks: {acl: {entries: 1}}}
      10: {tags: acl10, blocks: {acl: {entries: 10}}}
      50: {tags: acl50, blocks: {acl: {entries: 50}}}
    state:
      sl: {tags: acl_stateless}
      sf: {tags: acl_stateful, blocks: {acl: {stateful: true}}}
    flows:
      100: {tags: 100_flows, traffic: {sources: 10, destinations: 10, ports: 10}}
      10k: {tags: 10k_flows, traffic: {sources: 10, destinations: 10, ports: 1000}}
      100k: {tags: 100k_flows, traffic: {sources: 100, destinations: 100, ports: 1000}}
