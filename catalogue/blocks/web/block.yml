---
description: An HTTP server on VPP's own TCP stack. With `dma`, the work queues named in the stanza `dsa` copy its data.
stage: forwarding
routed: true
parameters:
  server: [builtin, nginx]
  dma: false
spare_cores: 1 if server == 'nginx' else 0
vpp_programs: nginx
left_out:
  it needs one DUT: dut_count != 1
  it needs a server with Intel's DSA: dma and driver.startswith('af_')
