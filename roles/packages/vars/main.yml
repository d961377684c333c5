---
_packages_by_program:
  dpdk-testpmd: {deb: [dpdk, dpdk-dev], rpm: [dpdk, dpdk-tools]}
  conntrack: {deb: conntrack, rpm: conntrack-tools}
  cpio: {deb: cpio, rpm: cpio}
  ethtool: {deb: ethtool, rpm: ethtool}
  gzip: {deb: gzip, rpm: gzip}
  ip: {deb: iproute2, rpm: iproute}
  iperf3: {deb: iperf3, rpm: iperf3}
  ipvsadm: {deb: ipvsadm, rpm: ipvsadm, services: [ipvsadm]}
  lxc-execute: {deb: lxc, rpm: lxc, services: [lxc, lxc-net, lxc-monitord]}
  modprobe: {deb: kmod, rpm: kmod}
  nft: {deb: nftables, rpm: nftables}
  nginx: {deb: nginx, rpm: nginx, services: [nginx]}
  numactl: {deb: numactl, rpm: numactl}
  oslat: {deb: rt-tests, rpm: /usr/bin/oslat}
  ovs-vsctl: {deb: openvswitch-switch, rpm: openvswitch, services: [openvswitch-switch]}
  ovs-vswitchd-dpdk: {deb: openvswitch-switch-dpdk, rpm: openvswitch-dpdk}
  podman: {deb: podman, rpm: podman}
  qemu-system-x86_64: {deb: qemu-system-x86, rpm: qemu-kvm}
  runc: {deb: runc, rpm: runc}
  setpci: {deb: pciutils, rpm: pciutils}
  stress-ng: {deb: stress-ng, rpm: stress-ng}
  sysctl: {deb: procps, rpm: procps-ng}
  tar: {deb: tar, rpm: tar}
  tc: {deb: iproute2, rpm: iproute-tc}
  wg: {deb: wireguard-tools, rpm: wireguard-tools}
  wrk: {deb: wrk, rpm: wrk}
_packages_family: "{{ 'deb' if ansible_facts.pkg_mgr == 'apt' else 'rpm' }}"
_packages_files: "{{ query('ansible.builtin.fileglob', packages_dir ~ '/*.' ~ _packages_family) }}"
_packages_staging: /var/cache/dataplane-bench/packages
