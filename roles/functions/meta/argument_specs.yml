---
argument_specs:
  main:
    short_description: Install what runs network functions in VMs and containers, and say how to reach a cluster
    options:
      functions_runtimes:
        description: Which to prepare for. A benchmark sets this from its tests.
        type: list
        elements: str
        choices: [vm, container, lxc, namespace, pod, vf-pod, iperf3]
        default: []
      functions_engine:
        description: What runs containers. Podman is installed if it is missing, and Docker is not.
        type: str
        choices: [podman, docker]
        default: podman
      functions_image:
        description: >-
          An image with C(sh), C(grep), coreutils, and C(dpdk-testpmd) or C(vpp) and C(vppctl), on its PATH. Pods need one.
          Containers otherwise run a copy of the host's own programs.
        type: str
        default: ""
      functions_hugepages:
        description: Whether functions get hugepages. With C(auto) they do, except in an embedded lab.
        type: str
        choices: [auto, always, never]
        default: auto
      functions_qemu:
        description: QEMU's program. Where the default is missing, Red Hat's C(/usr/libexec/qemu-kvm) is used.
        type: str
        default: qemu-system-x86_64
      functions_kernel:
        description: The guests' kernel, as C(/boot/vmlinuz-VERSION) with its modules installed. Empty takes the running one.
        type: str
        default: ""
      functions_timeout_s:
        description: How long a function may take to start. An emulated guest gets five times as long.
        type: float
        default: 60
      functions_kubeconfig:
        description: A file on the DUT, for its C(kubectl). Empty takes root's own.
        type: str
        default: ""
      functions_namespace:
        description: The pods' namespace, which must allow host paths.
        type: str
        default: default
      functions_node:
        description: The DUT's name in the cluster. Empty takes its host name.
        type: str
        default: ""
      functions_resources:
        description: The SR-IOV device plugin's resource for each of the DUT's two ports, such as C(intel.com/west).
        type: list
        elements: str
        default: []
