---
description: LISP between two DUTs, with static mappings. VPP always gives it the GPE header.
stage: tunnel
needs: [routing]
not_with: [service, web]
parameters:
  underlay: [ip4, ip6]
overhead_bytes: 36 if underlay == 'ip4' else 56
flows: 1
left_out:
  it needs two DUTs: dut_count != 2
