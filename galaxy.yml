---
namespace: dataplane
name: bench
version: 0.2.0
readme: README.md
authors:
  - The dataplane.bench authors
description: Turn two servers, or one laptop, into a packet-forwarding lab, and benchmark software data planes on it.
license:
  - Apache-2.0
repository: https://example.invalid/dataplane.bench
tags: [networking, linux, tools, benchmark, dpdk, vpp, trex]
build_ignore:
  - .*
  - collections
  - molecule
  - results
  - tests
  - "*.tar.gz"
