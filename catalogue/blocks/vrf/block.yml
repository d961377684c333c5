---
description: Both ports in one VRF, beside a default table that has a route of its own.
