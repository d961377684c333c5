---
description: One bridge domain that learns MAC addresses.
external: true
