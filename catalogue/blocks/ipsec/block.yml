---
description: >-
  ESP with a pair of security associations for each destination: on IP-in-IP interfaces, by policy, or in transport
  mode around another tunnel. One-way traffic is encrypted by one DUT and ends at the TG.
stage: "'feature' if mode == 'transport' else 'tunnel'"
needs: [routing, ip4]
not_with: [service, web, table]
parameters:
  mode: [interface, policy, transport]
  cipher: [aes-gcm-256, aes-gcm-128, aes-cbc-128, aes-cbc-256, aes-ctr-128, aes-null-gmac-128, aes-null-gmac-256, none]
  integrity: [none, sha1-96, sha-256-128, sha-512-256]
  udp: false
  anti_replay: false
  lookup: [linear, fast-path, flow-cache]
  shared_ends: false
  steering: [none, director, rss]
  added: 0
derived:
  tunnels: traffic.destinations
  key: "'4b' * (cipher[-3:] | int // 8)"
  integrity_key: "'49' * {'none': 0, 'sha1-96': 20, 'sha-256-128': 32, 'sha-512-256': 64}[integrity]"
  iv_bytes: 16 if 'cbc' in cipher else 0 if cipher == 'none' else 8
  icv_bytes: 16 if integrity == 'none' else integrity.split('-')[-1] | int // 8
  ends: 1 if shared_ends else tunnels
# An IP header, ESP's own 10 bytes, and padding to the cipher's block.
overhead_bytes: >-
  10 + 8 * udp + iv_bytes + icv_bytes
  + (-frame if mode == 'transport' else 16 - frame) % (16 if 'cbc' in cipher else 4) + (0 if mode == 'transport' else 20)
flows: tunnels if steering != 'none' else ends
encrypts: true
# VPP clears its whole flow cache for each policy that is added.
setup_s: tunnels / (70 if lookup == 'flow-cache' else 2000)
left_out:
  it needs two DUTs: dut_count != 2 and not traffic.one_way and not functional
  it needs one DUT: dut_count != 1 and traffic.one_way
  it needs the flow offload of an E810 on vfio-pci: steering != 'none' and not (nic.startswith('e810') and driver == 'vfio-pci')
  the kernel needs a key daemon to receive ESP in UDP: dut == 'linux' and udp
  it tunes VPP's own policy lookup: dut != 'vpp' and lookup != 'linear'
  transport mode needs the block of another tunnel: mode == 'transport' and 'tunnel' not in stages
