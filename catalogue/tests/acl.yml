---
- name: "{base}-{where}acl{entries}{state}-{flows}flows"
  tags: [eth, feature, acl, "{where}acl", "acl{entries}", "{flows}_flows"]
  axes:
    base:
      ethip4udp-ip4base: {tags: [ip4, ip4fwd], blocks: route}
      eth-l2bdbasemaclrn: {tags: [l2, l2bdmaclrn], blocks: bridge}
    where:
      i: {blocks: {acl: {entries: "{entries}"}}}
      o: {blocks: {acl: {entries: "{entries}", where: output}}}
    entries: [1, 10, 50]
    state:
      sl: {tags: acl_stateless}
      sf: {tags: acl_stateful, blocks: {acl: {stateful: true}}}
    flows:
      100: {traffic: {sources: 10, destinations: 10, ports: 10}}
      10k: {traffic: {sources: 10, destinations: 10, ports: 1000}}
      100k: {traffic: {sources: 100, destinations: 100, ports: 1000}}

- name: eth-l2bdbasemaclrn-macip-iacl{entries}sl-{flows}flows
  tags: [eth, l2, l2bdmaclrn, feature, macip, iacl, acl_stateless, "acl{entries}", "{flows}_flows"]
  traffic: {sources: "{flows}", source_macs: "{flows}"}
  blocks: {bridge: {}, macip: {entries: "{entries}"}}
  axes: {entries: [1, 10, 50], flows: [100, 10k, 100k]}
