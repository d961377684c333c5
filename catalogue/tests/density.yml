---
# A cell has so many instances of so many functions each.
- name: eth-l2bd-{instances}{kind}
  tags: [nfv_density, nf_density, eth, l2bdmaclrn, "{instances}r{functions}c"]
  traffic: {sources: 254}
  blocks: {service: {instances: "{instances}", functions: "{functions}", switching: bridge, routing: true, program: vpp, threads: core}}
  axes:
    instances: &sizes [1, 2, 4, 6, 8, 10]
    functions: *sizes
    kind:
      ch-{2*instances*functions}vh-{instances*functions}vm2t-vppip4: {tags: &vnf [chain, vhost, vm, nf_vppip4]}
      ch-{2*instances*functions}vh-{instances*functions}vm1t-vppip4: {tags: *vnf, blocks: {service: {threads: thread}}}
      ch-{2*instances*functions}mif-{instances*functions}dcr2t-vppip4: &chain
        tags: [chain, memif, docker, nf_vppip4]
        blocks: {service: {runtime: container}}
      ch-{2*instances*functions}mif-{instances*functions}dcr1t-vppip4: {<<: *chain, blocks: {service: {runtime: container, threads: thread}}}
      pl-{2*instances}mif-{instances*functions}dcr2t-vppip4: &pipeline
        tags: [pipeline, memif, docker, nf_vppip4]
        blocks: {service: {runtime: container, wiring: pipeline}}
      pl-{2*instances}mif-{instances*functions}dcr1t-vppip4: {<<: *pipeline, blocks: {service: {runtime: container, wiring: pipeline, threads: thread}}}

- name: eth-l2bd-{kind}
  tags: [nfv_density, nf_density, eth, l2bdmaclrn, "{instances}r{functions}c"]
  traffic: {sources: 254}
  blocks: {service: {instances: "{instances}", functions: "{functions}", switching: bridge, routing: true, program: vpp, threads: core}}
  axes:
    instances: *sizes
    functions: *sizes
    kind:
      "{2*instances*functions}vhost-{instances}chain-{instances*functions}vm-l3fwdip4":
        tags: [chain, vhost, vm, nf_l3fwdip4]
        blocks: {service: {program: l3fwd}}
      "{2*instances*functions}memif-{instances}chain-{instances*functions}dcr-vppip4":
        note: CSIT renamed it
        successor: eth-l2bd-{instances}ch-{2*instances*functions}mif-{instances*functions}dcr2t-vppip4
      "{2*instances}memif-{instances}pipe-{instances*functions}dcr-vppip4":
        note: CSIT renamed it
        successor: eth-l2bd-{instances}pl-{2*instances}mif-{instances*functions}dcr2t-vppip4

- name: eth-l2bd-2pl-8mif-4dcr{threads}t-vppip4
  tags: [nfv_density, nf_density]
  note: CSIT's test of this name has four pipelines
  successor: eth-l2bd-4pl-8mif-4dcr{threads}t-vppip4
  axes: {threads: [1, 2]}

- name: dot1qip4vxlan-l2bd-{instances}ch-{2*instances}vh-{instances}vm{threads}t-testpmd
  tags: [nfv_density, nf_density, dot1q, vxlan, l2bdmaclrn, chain, vhost, vm, nf_testpmd, "{instances}r1c"]
  traffic: {sources: 254}
  blocks:
    vteps: {tunnels: "{instances}", tagged: true}
    service: {instances: "{instances}", switching: bridge, tunnelled: true, threads: core}
  axes: {instances: *sizes, threads: {1: {blocks: {service: {threads: thread}}}, 2: {}}}
