---
description: WireGuard between two DUTs, with an interface, a peer and a pair of keys for each destination.
stage: tunnel
needs: [routing, ip4]
not_with: [service, web]
derived:
  tunnels: traffic.destinations
overhead_bytes: 60 + (18 - frame) % 16
flows: tunnels
setup_s: 1 + tunnels / 200
linux_programs: wg
left_out:
  it needs two DUTs: dut_count != 2
