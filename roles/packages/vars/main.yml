---
_packages_by_program:
  dpdk-testpmd: {deb: [dpdk, dpdk-dev], rpm: [dpdk, dpdk-tools]}
  ethtool: {deb: ethtool, rpm: ethtool}
  gzip: {deb: gzip, rpm: gzip}
  ip: {deb: iproute2, rpm: iproute}
  modprobe: {deb: kmod, rpm: kmod}
  nft: {deb: nftables, rpm: nftables}
  numactl: {deb: numactl, rpm: numactl}
  oslat: {deb: rt-tests, rpm: /usr/bin/oslat}
  stress-ng: {deb: stress-ng, rpm: stress-ng}
  sysctl: {deb: procps, rpm: procps-ng}
  tar: {deb: tar, rpm: tar}
