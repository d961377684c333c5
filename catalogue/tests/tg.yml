---
- name: eth{kind}-tg
  tags: [tg]
  duts: loop
  axes:
    kind:
      ip4-ip4base: {traffic: {sources: 253}}
      ip4-ip4scale20k: {traffic: {destinations: 10k}}
      ip6-ip6base: {traffic: {ip: 6, sources: 253}}
      ip6-ip6scale20k: {traffic: {ip: 6, destinations: 10k}}
      -l2bdscale1mmaclrn: {traffic: {sources: 500k, destinations: 500k, source_macs: 500k, destination_macs: 500k}}
