---
description: A classifier table that permits the test's destinations, on each port that faces the TG.
