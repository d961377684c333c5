---
- name: eth-ip4tcphttp-{copy}ldpreload-nginx-1_21_5-{mode}
  tags: [hoststack, tcp, http, nginx, ldpreload, "tcp_{mode}"]
  methods: http
  note: The client is wrk and not ab, and nginx is the distribution's.
  traffic: {frame: 0, one_way: true, http: "{mode}"}
  blocks: {web: {server: nginx}}
  axes: {copy: {"": {}, dma-: {tags: dma, blocks: {web: {dma: true}}}}, mode: [cps, rps]}

- name: ethip4tcphttp-httpserver
  tags: [hoststack, tcp, http, tcp_rps]
  methods: http
  note: Requests a second only, since VPP's HTTP server no longer closes a connection when it is asked to.
  traffic: {frame: 64, one_way: true, http: rps}
  blocks: web

- name: eth-ip4{kind}-bps
  tags: hoststack
  methods: bps
  traffic: {frame: 1460, one_way: true}
  axes:
    kind:
      tcpbase-ldpreload-iperf3: {tags: &tcp [tcp, ldpreload, iperf3], blocks: stream}
      tcpbase-nsim-ldpreload-iperf3: {tags: &nsim [tcp, ldpreload, iperf3, nsim], blocks: {stream: {lossy: true}}}
      tcpscale1cl10s-ldpreload-iperf3: {tags: *tcp, blocks: {stream: {streams: 10}}}
      tcpscale1cl10s-nsim-ldpreload-iperf3: {tags: *nsim, blocks: {stream: {streams: 10, lossy: true}}}
      udpbase-ldpreload-iperf3: {tags: &udp [udp, ldpreload, iperf3], blocks: {stream: {protocol: udp}}}
      udpscale1cl10s-ldpreload-iperf3: {tags: *udp, blocks: {stream: {protocol: udp, streams: 10}}}
      tcpbase-vperf: {tags: [tcp, vperf], blocks: {stream: {program: vperf}}}
      quicbase-vperf: &quic {tags: [quic, vperf], traffic: {frame: 1280}, blocks: {stream: {program: vperf, protocol: quic}}}
      quicbase-native-vperf: {<<: *quic, blocks: {stream: {program: vperf, protocol: quic, native: true}}}
      quicscale1cl10s-native-vperf: {<<: *quic, blocks: {stream: {program: vperf, protocol: quic, native: true, streams: 10}}}
