---
description: VPP's software scheduler for IPsec. The first core handles the ports, and the others the ciphers.
io_cores: 1
