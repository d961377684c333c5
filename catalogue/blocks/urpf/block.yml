---
description: Strict reverse path forwarding on the first DUT.
stage: feature
needs: [routing]
