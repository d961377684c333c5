---
functions_runtimes: []
functions_engine: podman
functions_image: ""
functions_hugepages: auto
functions_qemu: qemu-system-x86_64
functions_kernel: ""
functions_timeout_s: 60
functions_kubeconfig: ""
functions_namespace: default
functions_node: ""
functions_resources: []
