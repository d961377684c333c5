---
description: IPFIX records of the flows that leave the second port, sent to a collector at the TG's first port.
stage: feature
needs: [routing]
not_with: [table, tunnel]
left_out:
  it needs one DUT: dut_count != 1
