---
_trex_is_url: "{{ '://' in trex_tarball }}"
_trex_staging: "{{ trex_dir | regex_replace('/+$') }}.staging"
