---
# Two PROX pods on one node, each with a VF, for the generator `prox`. See generators.md.
apiVersion: v1
kind: ConfigMap
metadata:
  name: prox
data:
  prox.cfg: |
    [eal options]
    -n=4
    eal=$eal

    [port 0]
    name=p0
    lsc=no
    rx desc=2048
    tx desc=2048

    [defaults]
    mempool size=8192

    [core $master]
    mode=master

    [core $worker]
    task=0
    mode=gen
    tx port=p0
    bps=0
    drop=no
    keep src mac=yes
    lat pos=56
    pkt inline=00000000000000000000000008004500002e0001000040110000000000000000000000000000001a0000000000000000000000000000000000000000
    task=1
    mode=lat
    rx port=p0
    signature=0x5a17175a
    signature pos=52
    lat pos=56
    latency bucket size=12
---
# PROX asks nobody for a password. `kubectl port-forward` still reaches it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: prox
spec:
  podSelector:
    matchLabels: {app: prox}
  policyTypes: [Ingress]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: prox
spec:
  serviceName: prox
  replicas: 2
  selector:
    matchLabels: {app: prox}
  template:
    metadata:
      labels: {app: prox}
      annotations:
        k8s.v1.cni.cncf.io/networks: intel-sriov-vfio
    spec:
      affinity:
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: {app: prox}
      containers:
        - name: prox
          image: registry.example.org/prox:22.12
          workingDir: /etc/prox
          command:
            - sh
            - -ec
            - |
              set -- `awk '/^Cpus_allowed_list/ {gsub(/,/, "\n", $2); print $2}' /proc/self/status |
                awk -F- '{for (cpu = $1; cpu <= $NF; cpu++) print cpu}'`
              exec prox -f prox.cfg -t -o cli -l /dev/null -w "master=$1" -w "worker=$2" \
                -w "eal=${EAL:---allow=$PCIDEVICE_INTEL_COM_INTEL_SRIOV_VFIO}"
          securityContext:
            capabilities: {add: [IPC_LOCK]}
          resources:
            limits: {cpu: 2, memory: 1Gi, hugepages-2Mi: 1Gi, intel.com/intel_sriov_vfio: 1}
          volumeMounts:
            - {name: config, mountPath: /etc/prox}
            - {name: hugepages, mountPath: /dev/hugepages}
      volumes:
        - {name: config, configMap: {name: prox}}
        - {name: hugepages, emptyDir: {medium: HugePages}}
