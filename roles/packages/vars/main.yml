---
_packages_by_program:
  dpdk-testpmd: {deb: [dpdk, dpdk-dev], rpm: [dpdk, dpdk-tools]}
  ethtool: {deb: ethtool, rpm: ethtool}
  gzip: {deb: gzip, rpm: gzip}
  ip: {deb: iproute2, rpm: iproute}
  modprobe: {deb: kmod, rpm: kmod}
  nft: {deb: nftables, rpm: nftables}
  sysctl: {deb: procps, rpm: procps-ng}
  tar: {deb: tar, rpm: tar}
