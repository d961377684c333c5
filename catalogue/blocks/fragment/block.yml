---
description: An MTU of 1,043 bytes between two DUTs, so that large frames are fragmented there and reassembled.
stage: feature
needs: [routing, ip4]
overhead_bytes: 58 * ((frame + 70 - 38) // 1016)
left_out:
  it needs two DUTs: dut_count != 2
  VPP reassembles three fragments at most: frame > 2900
