---
# YAML reads 25.10 as the number 25.1, and surveys give 2510.
_vpp_release: >-
  {{ ('%.2f' % vpp_release if vpp_release is float else vpp_release | string)
     | regex_replace('^v?(\d\d)\.?(\d\d)$', '\1.\2') }}
_vpp_repository: "{{ vpp_repository or 'https://packagecloud.io/fdio/' ~ (_vpp_release | replace('.', '') or 'release') }}"
_vpp_staging: /var/cache/dataplane-bench/vpp
_vpp_deb: "{{ ansible_facts.pkg_mgr == 'apt' }}"
_vpp_patterns: "{{ vpp_packages.split(',') | map('trim') | list if vpp_packages is string else vpp_packages }}"
_vpp_files: "{{ query('ansible.builtin.fileglob', *_vpp_patterns) | sort }}"
_vpp_staged: "{{ _vpp_files | map('basename') | map('regex_replace', '^', _vpp_staging ~ '/') }}"
_vpp_candidate: '(?m)^(\S+):\n.*\n +Candidate: {{ _vpp_release or "[0-9]" }}'
_vpp_apt_install: [apt-get, install, --yes, --reinstall, --allow-downgrades, -o, "Dpkg::Options::=--force-confold"]
_vpp_rpm_install: [sh, -c, 'dnf install --assumeyes --nogpgcheck "$@" && rpm --upgrade --force "$@"', sh]
_vpp_has_login: "{{ vpp_repository is search('://[^/]*@') }}"
