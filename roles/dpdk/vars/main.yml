---
_dpdk_build: /opt/dataplane-bench/l3fwd
