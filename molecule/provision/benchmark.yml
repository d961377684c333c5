---
- name: Calibrate
  ansible.builtin.import_playbook: dataplane.bench.calibrate

- name: Make the guest drift
  hosts: 1n-qemu-tg
  gather_facts: false
  tasks:
    - name: Change a sysctl by hand
      ansible.builtin.raw: sysctl vm.swappiness=7
      changed_when: true

- name: Benchmark
  ansible.builtin.import_playbook: dataplane.bench.benchmark

- name: Frames crossed the cables and testpmd, and the report says so
  hosts: 1n-qemu-tg
  gather_facts: false
  vars:
    run: "{{ benchmark_results_dir }}/latest"
    result: "{{ lookup('file', lookup('fileglob', run ~ '/tests/1n-qemu/testpmd/*.json')) | from_json }}"
  tasks:
    - name: Read the result and the report
      ansible.builtin.assert:
        that:
          - result.status != 'failed'
          - result.identity.driver == 'vfio-pci'
          - result.identity.cores == '2t1c'
          - result.trials | map(attribute='forwarded') | min > 0
          - result.environment['1n-qemu-dut1'].drift == ['/proc/sys/vm/swappiness is 7, and was provisioned as 0']
          - lookup('file', run ~ '/report.md') is search('Memory bandwidth of one core .* MB/s')
          - lookup('file', run ~ '/report.html') is search('Longest interruption')

    - name: See that each port has the driver that it had before the run
      ansible.builtin.raw: readlink /sys/bus/pci/devices/0000:8[12]:00.0/driver
      register: drivers
      changed_when: false
      failed_when: drivers.stdout_lines | map('basename') != ['vfio-pci', 'igb']
