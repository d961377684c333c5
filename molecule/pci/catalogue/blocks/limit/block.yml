---
description: A policer on each port that drops what is over its rate, so that a search has a known bound to find.
parameters:
  pps: 600
  burst_frames: 60
