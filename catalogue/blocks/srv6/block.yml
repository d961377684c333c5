---
description: SRv6 between two DUTs. The last segment decapsulates, or lies beyond the TG after End (none) or after a proxy to a service function.
stage: tunnel
needs: [routing, ip6]
not_with: [service, web]
parameters:
  sids: 1
  end: [decapsulate, none, dyn, masq, stat]
derived:
  proxy: "{'dyn': 'ad', 'masq': 'am', 'stat': 'as'}.get(end)"
  header_bytes: 40 if sids == 1 else 48 + 16 * sids
overhead_bytes: header_bytes
# The static proxy takes the header off, and puts on one of its own with two segments.
overhead_at_tg_bytes: 80 if end == 'stat' else header_bytes
spare_cores: 1 if proxy else 0
flows: 1
rewrites_ip_header: end != 'decapsulate'
left_out:
  it needs two DUTs: dut_count != 2 and (proxy or not functional)
  the kernel has no SRv6 proxy: dut == 'linux' and proxy
