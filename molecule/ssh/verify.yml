---
- name: Check the numbers, and that the hosts are as they were
  hosts: 2n-ssh
  gather_facts: false
  vars:
    table: "{{ lookup('ansible.builtin.file', benchmark_results_dir ~ '/latest/results.csv') }}"
    rates: "{{ table | regex_findall(',(?:mrr|ndr|pdr),([0-9.]+),[^,]*,pps,passed') | map('float') }}"
  tasks:
    - name: MRR, NDR and PDR are within 3% of the lab's limit
      ansible.builtin.assert:
        that:
          - rates | length == 3
          - rates | min > 0.97 * lab_limit_pps
          - rates | max < 1.03 * lab_limit_pps
          - "'latency_p99' in table"
        fail_msg: "{{ table }}"

    - name: Look at the host
      ansible.builtin.shell: ip -brief link show p0; ip netns list; ip -brief address show scope global; echo "$SSH_CONNECTION"
      register: seen
      changed_when: false

    - name: It was reached over SSH, has its port back, and keeps no namespace or address
      ansible.builtin.assert:
        that:
          - seen.stdout is match('p0\S* +UP')
          - "'dataplane' not in seen.stdout and '198.18' not in seen.stdout"
          - "'65535' in seen.stdout" # The port that sshd reports for a pipe.
        fail_msg: "{{ seen.stdout }}"
