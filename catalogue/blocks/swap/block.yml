---
description: Each frame has its addresses and UDP ports swapped, and leaves by the other port.
stage: forwarding
