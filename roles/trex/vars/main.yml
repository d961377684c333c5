---
_trex_is_url: "{{ '://' in trex_tarball }}"
_trex_staging: "{{ trex_dir | regex_replace('/+$') }}.staging"
_trex_site: https://trex-tgn.cisco.com/trex/release/
_trex_is_official: "{{ trex_tarball.startswith(_trex_site) }}"
# The site publishes no checksums. Unrelated public build recipes agree on this one.
_trex_known_checksums:
  v3.08.tar.gz: d2ac73627906c4ce01127c1c6954464fab373463966ea9592509446e74972b5f
_trex_checksum: >-
  {{ trex_checksum | trim | lower | regex_replace('^sha256:')
     or (_trex_known_checksums.get(trex_tarball | basename, '') if _trex_is_official else '') }}
# The site sends no intermediate certificate (trex-core issue 973), so only a checksum can vouch for its files.
_trex_verifies_site: "{{ trex_validate_certs | bool and not (_trex_is_official and _trex_checksum | length > 0) }}"
