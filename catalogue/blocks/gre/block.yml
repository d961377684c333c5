---
description: A GRE tunnel over IPv4.
stage: tunnel
needs: [routing, ip4]
not_with: [service, web]
overhead_bytes: 24
flows: 1
left_out:
  it needs two DUTs: dut_count != 2 and not functional
