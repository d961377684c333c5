---
description: VPP's L2 patch, the shortest way from one port to the other.
