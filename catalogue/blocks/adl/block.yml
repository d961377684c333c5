---
description: An allow list of source addresses, on each DUT's first port from the TG.
stage: feature
needs: [routing]
not_with: [service]
