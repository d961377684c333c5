---
description: A two-rate policer that drops nothing and marks up to 150 frames a second AF22, on each port that faces the TG.
