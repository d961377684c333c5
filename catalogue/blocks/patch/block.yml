---
description: VPP's L2 patch, the shortest way from one port to the other.
stage: forwarding
not_with: [bond, vlan, overlay, feature]
