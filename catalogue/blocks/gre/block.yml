---
description: A GRE tunnel over IPv4.
overhead_bytes: 24
flows: 1
left_out:
  it needs two DUTs: dut_count != 2 and not functional
