---
- name: Install the runtimes
  ansible.builtin.include_role:
    name: dataplane.bench.packages
  vars:
    _functions_programs:
      vm: "{{ ['cpio', 'modprobe'] + (['qemu-system-x86_64'] if functions_qemu == 'qemu-system-x86_64' else []) }}"
      container: "{{ ['podman', 'runc'] if functions_engine == 'podman' else ['tar'] }}"
      lxc: [lxc-execute]
      iperf3: [iperf3]
    packages_programs: "{{ ['ip'] + (functions_runtimes | select('in', _functions_programs) | map('extract', _functions_programs) | flatten) }}"

- name: Tell the benchmark how to start them
  ansible.builtin.set_fact:
    functions_setup:
      engine: "{{ functions_engine }}"
      image: "{{ functions_image }}"
      hugepages: "{{ functions_hugepages }}"
      qemu: "{{ functions_qemu }}"
      kernel: "{{ functions_kernel }}"
      timeout_s: "{{ functions_timeout_s | float }}"
      kubeconfig: "{{ functions_kubeconfig }}"
      namespace: "{{ functions_namespace }}"
      node: "{{ functions_node }}"
      resources: "{{ functions_resources.split(',') | map('trim') | list if functions_resources is string else functions_resources }}"
