---
description: >-
  Network functions beside the vswitch, in `instances` of so many `functions` each. See [Services](services.md).
stage: forwarding
parameters:
  instances: 1
  functions: 1
  wiring: [chain, parallel, pipeline, horizontal, endpoints]
  runtime: [vm, container, lxc, pod, vf-pod, namespace]
  program: [testpmd, l3fwd, vpp, iperf3]
  routing: false
  switching: [xconnect, bridge, route]
  threads: [auto, core, thread]
  tunnelled: false
  ring: 1024
  cfsrr1: false
  gso: false
  native: false
  dma: false
derived:
  lines: instances * (functions if wiring == 'parallel' else 1)
  direct: wiring in ('pipeline', 'horizontal') and functions > 1
  macs_sent: traffic.source_macs * (1 if traffic.one_way else 2)
routed: switching == 'route'
setup_s: 5 if runtime == 'vm' else 1
left_out:
  its functions route on one DUT only: routing and switching != 'route' and dut_count != 1
  its functions and links route IPv4 only: traffic.ip != 4 and (routing or switching == 'route')
  several instances need a tunnel each, or a bridge and functions that route: lines > 1 and not (tunnelled or routing and switching == 'bridge')
  only VPP in containers can be wired directly: direct and (program != 'vpp' or runtime == 'vm')
  testpmd does not route, and l3fwd only routes in a VM: program == 'testpmd' and routing or program == 'l3fwd' and not (routing and runtime == 'vm')
  iperf3 is for endpoints, which are VMs or namespaces: >-
    (program == 'iperf3') != (wiring == 'endpoints')
    or runtime not in (('vm', 'namespace') if program == 'iperf3' else ('vm', 'container', 'lxc', 'pod', 'vf-pod'))
  l3fwd's pool is too small for chains of buffers: program == 'l3fwd' and frame > 1518
  cfsrr1 is for VMs: cfsrr1 and runtime != 'vm'
  the DUT pod runs one testpmd on its VFs: (runtime == 'vf-pod') != (dut == 'pod') or dut == 'pod' and (program != 'testpmd' or instances * functions > 1)
  pods need a node of a cluster: runtime.endswith('pod') and nic == 'veth'
  it needs VPP on a server with Intel's DSA: dma and (dut != 'vpp' or driver.startswith('af_'))
  Open vSwitch has vhost-user and memif only with DPDK, and no offload for them: dut == 'ovs-offload' or dut == 'ovs' and driver == 'af_xdp'
  the method functional cannot know what its frames should become: functional and (routing or tunnelled)
