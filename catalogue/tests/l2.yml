---
- name: "{encap}-{mode}"
  tags: [l2, base, "{encap}"]
  traffic: {sources: 254}
  axes:
    encap: [eth]
    mode:
      l2patch: {tags: l2patch, blocks: patch}
      l2xcbase: {tags: [l2xcfwd, l2xcbase], blocks: xconnect}
      l2bdbasemaclrn: {tags: [l2bdmaclrn, l2bdbase], blocks: bridge}

- name: "{kind}"
  tags: [l2, base]
  traffic: {sources: 254}
  axes:
    kind:
      dot1q-l2bdbasemaclrn: {tags: [dot1q, l2bdmaclrn, l2bdbase], blocks: [vlan, bridge]}
      dot1q-l2xcbase:
        tags: [dot1q, l2xcfwd, l2xcbase]
        traffic: {destinations: 254, random: true}
        blocks: {vlan: {links: all}, xconnect: {}}
      dot1ad-l2xcbase: {tags: [dot1ad, l2xcfwd, l2xcbase], blocks: {vlan: {tags: 2}, xconnect: {}}}
      eth-l2xcbase-1lbvpplacp:
        tags: [eth, l2xcfwd, l2xcbase, lbond, lbond_1l, lbond_vpp, lbond_mode_lacp, lbond_lb_l34]
        blocks: [bond, xconnect]

- name: eth-l2bdscale{macs}maclrn
  tags: [l2, eth, scale, l2bdmaclrn, l2bdscale, "{macs}", "fib_{macs}"]
  blocks: bridge
  axes:
    macs:
      10k: {traffic: {sources: 5k, destinations: 5k, source_macs: 5k, destination_macs: 5k}}
      100k: {traffic: {sources: 50k, destinations: 50k, source_macs: 50k, destination_macs: 50k}}
      1m: {traffic: {sources: 500k, destinations: 500k, source_macs: 500k, destination_macs: 500k}}
