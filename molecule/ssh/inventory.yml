---
2n-ssh:
  vars:
    lab_dir: "{{ lookup('ansible.builtin.env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}"
    # The nodes have no management network. SSH runs over a pipe to an sshd inside each.
    ansible_user: root
    ansible_ssh_common_args: -F {{ lab_dir }}/ssh_config
    ansible_python_interpreter: /usr/bin/python3
    testbed_generator: builtin
    testbed_dut: linux
    tg_python_dir: /run/venv
    tg_python_wheels: "{{ lab_dir }}/wheels"
    benchmark_results_dir: "{{ lab_dir }}/results"
    benchmark_tests: ethip4-ip4base
    benchmark_preset: quick
    benchmark_options:
      mrr: {trial_count: 5}
      ndrpdr: {latency: {duration: 0.5}}
    lab_limit_pps: 50000
  hosts:
    ssh-tg:
      testbed_role: tg
      testbed_cpus: 0
      testbed_ports:
        p0: {interface: p0, nic: veth, link: west}
        p1: {interface: p1, nic: veth, link: east}
    ssh-dut:
      testbed_role: dut
      testbed_cpus: 1
      testbed_ports:
        p0: {interface: p0, nic: veth, link: west}
        p1: {interface: p1, nic: veth, link: east}
