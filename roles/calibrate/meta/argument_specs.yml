---
argument_specs:
  main:
    short_description: Measure a host's core jitter, memory bandwidth and memory latency
    options:
      calibrate_jitter_s:
        description: How many seconds to watch the cores for interruptions.
        type: raw
        default: 30
      calibrate_bandwidth_s:
        description: How many seconds to stream from each memory. At least 5.
        type: raw
        default: 10
      calibrate_latency_mb:
        description: The largest array to chase pointers through. 0 takes four times the largest cache, and at least 256.
        type: raw
        default: 0
      calibrate_force:
        description: Measure even if the host keeps figures for this kernel, boot line and these options.
        type: bool
        default: false
