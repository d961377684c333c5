---
_vfio_debian_ddp: "{{ 'firmware-misc-nonfree' if ansible_facts.distribution_major_version in ['11', '12'] else 'firmware-intel-misc' }}"
_vfio_packages:
  ddp: "{{ [_vfio_debian_ddp] if ansible_facts.distribution == 'Debian' else ['linux-firmware', 'zstd'] }}"
  xz: "{{ 'xz-utils' if ansible_facts.pkg_mgr == 'apt' else 'xz' }}"
  zstd: zstd
  rdma: "{{ ['rdma-core', 'ibverbs-providers'] if ansible_facts.pkg_mgr == 'apt' else ['rdma-core', 'libibverbs'] }}"
