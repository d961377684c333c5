---
- name: eth-{mode}
  tags: [l2, eth, base]
  traffic: {sources: 254}
  axes:
    mode:
      l2patch: {tags: l2patch, blocks: {patch: {}}}
      l2xcbase: {tags: l2xcfwd, blocks: {xconnect: {}}}
      l2bdbasemaclrn: {tags: l2bdmaclrn, blocks: {bridge: {}}}
