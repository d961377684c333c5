---
- name: ethip4ipsec{n}tnlsw-ip4base-int-{suite}{way}
  tags: &software [crypto, ip4fwd, ipsec, ipsecsw, "tnl_{n}"]
  traffic: &each {destinations: "{n}"}
  blocks: &ipsec [ipsec, route]
  axes:
    n: {1: {tags: base}, 4: &scale {tags: scale}, 40: *scale, 1000: *scale, 10000: *scale, 40000: *scale, 60000: *scale}
    suite: &suites
      aes128gcm: &gcm128 {tags: [ipsecint, aes, aes_128_gcm], blocks: {ipsec: {cipher: aes-gcm-128}}}
      aes256gcm: &gcm256 {tags: [ipsecint, aes, aes_256_gcm]}
      aes128cbc-hmac512sha: &cbc512
        tags: [ipsecint, aes, aes_128_cbc, hmac, hmac_512]
        blocks: {ipsec: {cipher: aes-cbc-128, integrity: sha-512-256}}
    way: &ways
      "": {}
      -udir: {tags: udir, traffic: {one_way: true}}

- name: ethip4ipsec{n}tnlsw-ip4base-{kind}{way}
  tags: *software
  traffic: *each
  blocks: *ipsec
  axes:
    n: {1: {tags: base}, 4: *scale, 40: *scale, 1000: *scale, 10000: *scale}
    kind:
      policy-aes256gcm: &policy {tags: [ipsectun, aes, aes_256_gcm], blocks: {ipsec: {mode: policy}}}
    way: *ways

- name: ethip4ipsec{n}tnlsw-ip4base-{kind}-reassembly
  tags: [crypto, ip4fwd, ipsec, ipsecsw, "tnl_{n}", reassembly]
  traffic: *each
  blocks: [ipsec, route, fragment]
  axes:
    n: [1, 1000]
    kind: {int-aes256gcm: *gcm256, int-aes128cbc-hmac512sha: *cbc512, policy-aes256gcm: *policy}

- name: ethip4ipsec{n}tnlsw-ip4base-policy-fastpath-aes256gcm
  tags: *software
  traffic: *each
  blocks: *ipsec
  axes:
    n:
      10000: &fast {tags: [scale, ipsectun, aes, aes_256_gcm, fastpath], blocks: {ipsec: {mode: policy, lookup: fast-path}}}
      40000: *fast
      100000: *fast

- name: ethip4ipsec{n}tnlsw-ip4base-policy-flow-cache-aes256gcm
  tags: [crypto, ip4fwd, ipsec, ipsecsw, "tnl_{n}", scale, ipsectun, aes, aes_256_gcm, spd_flow_cache]
  traffic: *each
  blocks: {ipsec: {mode: policy, lookup: flow-cache}, route: {}}
  axes: {n: [4, 10000]}

- name: ethip4ipsec1000tnlsw-fixtnlip-ip4base-policy-{steering}aes256gcm
  tags: [crypto, ip4fwd, ipsec, ipsecsw, tnl_1000, scale, ipsectun, aes, aes_256_gcm]
  traffic: {destinations: 1000}
  blocks: {ipsec: {mode: policy, shared_ends: true}, route: {}}
  axes:
    steering:
      "": {}
      flow-dir-: {tags: flow_dir, blocks: {ipsec: {steering: director}}}
      flow-rss-: {tags: flow_rss, blocks: {ipsec: {steering: rss}}}

- name: ethip4ipsec10000tnlsw-udp-{kind}
  tags: [crypto, ip4fwd, ipsec, ipsecsw, tnl_10000, scale, ipsecint, udp_encap]
  traffic: {destinations: 10000}
  blocks: {ipsec: {udp: true}, route: {}}
  axes:
    kind: {ip4base-int-aes256gcm: *gcm256}

- name: ethip4ipsec10000tnlsw-udp-ar-ip4base-int-{suite}
  tags: [crypto, ip4fwd, ipsec, ipsecsw, tnl_10000, scale, ipsecint, udp_encap, anti_replay]
  traffic: {destinations: 10000}
  blocks: {ipsec: {udp: true, anti_replay: true}, route: {}}
  axes:
    suite:
      aes128gcm: *gcm128
      aes256gcm: *gcm256
      aes128nullgmac: {tags: aes_128_null_gmac, blocks: {ipsec: {cipher: aes-null-gmac-128}}}
      aes256nullgmac: {tags: aes_256_null_gmac, blocks: {ipsec: {cipher: aes-null-gmac-256}}}
      aes128cbc-hmac96sha: {tags: [aes_128_cbc, hmac_96], blocks: {ipsec: {cipher: aes-cbc-128, integrity: sha1-96}}}
      aes128cbc-hmac256sha: {tags: [aes_128_cbc, hmac_256], blocks: {ipsec: {cipher: aes-cbc-128, integrity: sha-256-128}}}
      aes256cbc-hmac96sha: {tags: [aes_256_cbc, hmac_96], blocks: {ipsec: {cipher: aes-cbc-256, integrity: sha1-96}}}
      aes256cbc-hmac256sha: {tags: [aes_256_cbc, hmac_256], blocks: {ipsec: {cipher: aes-cbc-256, integrity: sha-256-128}}}
      aes128ctr-hmac96sha: {tags: [aes_128_ctr, hmac_96], blocks: {ipsec: {cipher: aes-ctr-128, integrity: sha1-96}}}
      aes128ctr-hmac256sha: {tags: [aes_128_ctr, hmac_256], blocks: {ipsec: {cipher: aes-ctr-128, integrity: sha-256-128}}}
      none-hmac96sha: {tags: hmac_96, blocks: {ipsec: {cipher: none, integrity: sha1-96}}}

- name: ethip4ipsec40tnlsw-1atnl-ip4base-int-{suite}{way}
  tags: [crypto, ip4fwd, ipsec, ipsecsw, tnl_40, scale, reconf]
  traffic: {destinations: 40}
  blocks: {ipsec: {added: 1}, route: {}}
  axes: {suite: *suites, way: *ways}

- name: ethip4ipsec{n}tnlswasync-scheduler-ip4base-int-{suite}{way}
  tags: [crypto, ip4fwd, ipsec, ipsecsw, "tnl_{n}", async, scheduler]
  traffic: *each
  blocks: [scheduler, ipsec, route]
  note: VPP 26.06 loses frames when a worker encrypts and decrypts asynchronously at once. Its commit 8ffeb3667d2 mends that
  axes: {n: [1, 2, 4, 8], suite: *suites, way: *ways}

- name: ethip4ipsec{n}tnlhwasync-ip4base-{kind}{way}
  tags: &hardware [crypto, ip4fwd, ipsec, ipsechw, qat, async, "tnl_{n}"]
  traffic: *each
  blocks: &qat [qat, ipsec, route]
  axes:
    n: [1, 4, 1000, 10000]
    kind: {int-aes128gcm: *gcm128, int-aes256gcm: *gcm256, int-aes128cbc-hmac512sha: *cbc512, policy-aes256gcm: *policy}
    way: *ways

- {name: "ethip4ipsec{n}tnlhwasync-ip4base-policy-fastpath-aes256gcm", tags: *hardware, traffic: *each, blocks: *qat, axes: {n: {10000: *fast}}}

- name: ethip4ipsec{n}spe{cache}-ip4base-policy-outbound-nocrypto
  tags: [crypto, ip4fwd, ipsec, ipsecsw, ipsecspd, spd_outbound, nocrypto, "spe_{n}"]
  traffic: {sources: 253}
  blocks: {route: {}, spd: {entries: "{n}"}}
  axes:
    n: [1, 10, 100, 1000]
    cache: {"": {}, -cache: {tags: spd_flow_cache, blocks: {spd: {cache: true}}}}

# CSIT 19.01's names, in which QAT is the default and `tnl` is policy mode.
- name: ethip4ipsec{size}-ip4base-{mode}-{suite}
  tags: [crypto, ip4fwd, ipsec]
  axes:
    size:
      basetnlsw: {tags: [base, ipsecsw], blocks: *ipsec}
      basetnl: {tags: [base, ipsechw, qat], blocks: *qat}
      scale1000tnl: {tags: [scale, tnl_1000, ipsechw, qat], blocks: *qat, traffic: {destinations: 1000}}
    mode: {int: {tags: ipsecint}, tnl: {tags: ipsectun, blocks: {ipsec: {mode: policy}}}}
    suite:
      aes-gcm: {tags: aes_gcm, blocks: {ipsec: {cipher: aes-gcm-128}}}
      cbc-sha1: {tags: cbc_sha1, blocks: {ipsec: {cipher: aes-cbc-128, integrity: sha1-96}}}

- name: ethip4ipsectptlispgpe{engine}-ip4base-cbc-sha1
  tags: [crypto, ip4fwd, ipsec, ipsectran, encap, lispgpe, cbc_sha1]
  traffic: {sources: 253}
  blocks: {lisp: {}, ipsec: {mode: transport, cipher: aes-cbc-128, integrity: sha1-96}, route: {}}
  axes:
    engine: {"": {tags: [ipsechw, qat], blocks: qat}, sw: {tags: ipsecsw, note: "CSIT has this test on QAT only"}}
