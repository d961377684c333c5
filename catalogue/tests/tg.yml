---
- name: ethip4-ip4base-tg
  tags: [tg]
  duts: loop
  traffic: {sources: 253}
