---
# YAML reads 25.10 as the number 25.1, and surveys give 2510.
_vpp_release: >-
  {{ ('%.2f' % vpp_release if vpp_release is float else vpp_release | string)
     | regex_replace('^v?(\d\d)\.?(\d\d)$', '\1.\2') }}
_vpp_repository: "{{ vpp_repository or 'https://packagecloud.io/fdio/' ~ (_vpp_release | replace('.', '') or 'release') }}"
_vpp_staging: /var/cache/dataplane-bench/vpp
_vpp_deb: "{{ ansible_facts.pkg_mgr == 'apt' }}"
