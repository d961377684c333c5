---
description: The link between two DUTs as a bond of one member, with LACP.
stage: bond
setup_s: 3
left_out:
  it needs two DUTs: dut_count != 2
