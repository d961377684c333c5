---
# Akraino's SmartNIC test, in software: HTTP through VXLAN and connection tracking on Open vSwitch.
- {tests: ethip4vxlantcphttp-l2bdbase-conntrack-nginx, dut: ovs}
