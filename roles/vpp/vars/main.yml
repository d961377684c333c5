---
# YAML reads 25.10 as the number 25.1, and surveys give 2510.
_vpp_release: >-
  {{ ('%.2f' % vpp_release if vpp_release is float else vpp_release | string)
     | regex_replace('^v') | regex_replace('^(\d\d)(\d\d)$', '\1.\2') }}
_vpp_staging: /var/cache/dataplane-bench/vpp
_vpp_patterns: "{{ vpp_packages.split(',') | map('trim') | list if vpp_packages is string else vpp_packages }}"
_vpp_files: "{{ query('ansible.builtin.fileglob', *_vpp_patterns) | sort }}"
