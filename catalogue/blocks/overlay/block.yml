---
description: VXLAN from the TG's HTTP clients to the first DUT, as if they were the guests of another host. Their MTU is 1450.
stage: overlay
needs: [switching]
parameters:
  vni: 101
left_out:
  only HTTP clients send through this tunnel: not traffic.http
