---
description: VPP's software scheduler for IPsec. The first core handles the ports, and the others the ciphers.
stage: feature
needs: [ipsec]
io_cores: 1
