---
calibrate_jitter_s: 30
calibrate_bandwidth_s: 10
calibrate_latency_mb: 0
calibrate_force: false
