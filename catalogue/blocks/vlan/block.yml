---
description: One or two 802.1Q tags on the link after the first DUT, or one on every link.
parameters:
  tags: 1
  links: [second, all]
overhead_bytes: 4 * tags
left_out:
  it needs two DUTs: tags > 1 and dut_count != 2
