---
# One test of each kind, for trends.
- tests:
    - eth-l2patch
    - eth-l2xcbase
    - "*-l2bdbasemaclrn"
    - eth-l2bdscale1mmaclrn
    - ethip?-ip?base
    - ethip?-ip?scale2m
    - ethip?-ip?scale2m-rnd
    - dot1q-ip4base
    - ethip4udp-ip4base-?acl50s?-10kflows
    - eth-l2bdbasemaclrn-macip-iacl50sl-10kflows
    - "*-nat44det-h1024-*"
    - "*-nat44ed-h1024-*-udir"
    - "*geneve-1tun-*"
    - ethip4gtpusw-ip4base
    - "*wireguard4tnlsw-*"
    - "*-srv6enc1sid"
    - "*-srv6proxy-masq"
    - ethip4ipsec4tnlsw-ip4base-int-aes256gcm
    - ethip4ipsec1000tnlsw-ip4base-int-aes256gcm*
    - ethip4ipsec40tnlsw-ip4base-policy-aes256gcm
    - ethip4-loadbalancer-maglev
    - "*-nat44ed-h1024-*-cps"
    - "*-testpmd"
    - "*-l3fwd"
  methods: mrr
  cores: [1, 2, 4]
