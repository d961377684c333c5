---
description: Both ports in one VRF, beside a default table that has a route of its own.
stage: table
needs: [routing]
not_with: [tunnel, service, web]
