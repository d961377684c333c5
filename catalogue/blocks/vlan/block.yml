---
description: One or two 802.1Q tags on the link after the first DUT, or one on every link.
stage: vlan
parameters:
  tags: 1
  links: [second, all]
overhead_bytes: 4 * tags
# Intel's cards hash nothing behind two tags.
flows: 1 if tags > 1 else 0
left_out:
  it needs two DUTs: tags > 1 and dut_count != 2
