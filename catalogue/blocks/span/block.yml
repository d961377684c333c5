---
description: The DUT mirrors what its first port receives to its second.
stage: feature
not_with: [vlan]
linux_programs: tc
left_out:
  it needs one DUT: dut_count != 1
  its copies would count as forwarded frames: not functional
