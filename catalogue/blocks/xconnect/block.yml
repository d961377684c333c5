---
description: Each port's frames leave by the other, with no lookup.
stage: forwarding
external: true
