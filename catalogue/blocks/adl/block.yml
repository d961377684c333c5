---
description: An allow list of source addresses, on each DUT's first port from the TG.
