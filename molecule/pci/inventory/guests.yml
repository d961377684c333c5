---
# Two guests with the default generator, DUT and driver: TRex, and VPP on vfio-pci.
2n-qemu:
  vars:
    guest_dir: "{{ (inventory_dir ~ '/../../../.venv/pci-guests') | realpath }}"
    ansible_host: 127.0.0.1
    ansible_user: root
    ansible_python_interpreter: /usr/bin/python3
    ansible_timeout: 120
    ansible_ssh_private_key_file: "{{ guest_dir }}/key"
    ansible_ssh_common_args: -o UserKnownHostsFile=/dev/null -o StrictHostKeyChecking=no -o LogLevel=ERROR

    host_tuning_reboot: true
    host_tuning_reboot_timeout_s: 600

    trex_tarball: "{{ guest_dir }}/trex.tar.gz"
    trex_cores: 2
    trex_memory_mb: 768
    # TRex's hardware mode counts nothing on QEMU's igb, and its watchdog takes a slow CPU for a dead one.
    # Its cores sleep between frames, to leave the real CPUs to VPP.
    trex_arguments: [--software, --no-watchdog, --sleeps]
    # A core may wait this long for its turn, and then catches up.
    testbed_generator_options: {tolerance_s: 0.1}
    vpp_packages: "{{ guest_dir }}/vpp.deb"
  hosts:
    2n-qemu-tg:
      ansible_port: 22431
      host_tuning_hugepages: {2M: {0: 128, 1: 512}}
      testbed_role: tg
      testbed_ports:
        p0: {pci: "0000:81:00.0", nic: igb, gbps: 1, link: west}
        p1: {pci: "0000:82:00.0", nic: igb, gbps: 1, link: east}
        p2: {pci: "0000:83:00.0", nic: igb, gbps: 1, link: loop}
        p3: {pci: "0000:84:00.0", nic: igb, gbps: 1, link: loop}
    2n-qemu-dut1:
      ansible_port: 22432
      host_tuning_hugepages: {2M: {0: 128, 1: 1800}}
      testbed_role: dut
      testbed_ports:
        p0: {pci: "0000:81:00.0", nic: igb, gbps: 1, link: west}
        p1: {pci: "0000:82:00.0", nic: igb, gbps: 1, link: east}
