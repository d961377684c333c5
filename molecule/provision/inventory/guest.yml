---
# One emulated server under two names. Cables 1 and 2 join the TG to the DUT, and cable 3 carries the VFs.
1n-qemu:
  vars:
    guest_dir: "{{ (inventory_dir ~ '/../../../.venv/guest') | realpath }}"
    guest_playbook: [env, ANSIBLE_FORCE_COLOR=0, ANSIBLE_NOCOLOR=1, ansible-playbook, --inventory, "{{ inventory_dir }}"]
    ansible_host: 127.0.0.1
    ansible_port: 22422
    ansible_user: root
    ansible_python_interpreter: /usr/bin/python3
    ansible_pipelining: true
    ansible_timeout: 60
    ansible_ssh_private_key_file: "{{ guest_dir }}/key"
    ansible_ssh_common_args: -o UserKnownHostsFile=/dev/null -o StrictHostKeyChecking=no -o LogLevel=ERROR
    testbed_generator: builtin
    testbed_dut: testpmd

    host_tuning_reboot: true
    host_tuning_reboot_timeout_s: 400
    host_tuning_hugepages:
      2M: {0: 32, 1: 256}
      1G: {1: 1}
    sriov_devices:
      - pci: "0000:43:00.0"
        scheme: true
        count: 3
        vfs: [{id: 2, driver: vfio-pci}]
      - pci: "0000:83:00.0"
        scheme: true
        count: 3
        vfs: [{id: 2, driver: vfio-pci, mac: "02:00:00:00:83:02", vlan: 4094, trust: false, spoofchk: true}]
    # The other DUT port is left for the benchmark to bind.
    vfio_devices: ["0000:81:00.0"]
    calibrate_jitter_s: 2
    calibrate_bandwidth_s: 8
    calibrate_latency_mb: 1

    benchmark_results_dir: "{{ guest_dir }}/results"
    benchmark_tests: eth-l2xcbase-testpmd
    benchmark_methods: mrr
    # Eight emulated CPUs take turns on one thread, so the loads are tiny and the figures mean nothing.
    benchmark_options:
      mrr: {trial_count: 2, min_load_pps: 100, max_load_pps: 400, late_wait_s: 2}
  hosts:
    1n-qemu-tg:
      testbed_role: tg
      testbed_ports:
        p0: {pci: "0000:41:00.0", nic: igb, gbps: 1, link: west}
        p1: {pci: "0000:42:00.0", nic: igb, gbps: 1, link: east}
    1n-qemu-dut1:
      testbed_role: dut
      testbed_ports:
        p0: {pci: "0000:81:00.0", nic: igb, gbps: 1, link: west}
        p1: {pci: "0000:82:00.0", nic: igb, gbps: 1, link: east}
