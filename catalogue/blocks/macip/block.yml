---
description: A MAC-IP ACL on each port of the first DUT, with entries that no frame matches and then one permit.
parameters:
  entries: 1
