---
- name: Leave out the hosts that are not to be contacted
  ansible.builtin.meta: end_host
  when: not _benchmark_node.contacted

- name: Reach embedded nodes through their namespaces, whatever the inventory says # noqa: var-naming[no-role-prefix]
  ansible.builtin.set_fact:
    ansible_connection: dataplane.bench.netns
    ansible_become: false
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
    netns_lab_file: "{{ _benchmark_node.lab_file }}"
    netns_lab_node: "{{ inventory_hostname }}"
  when: _benchmark_node.embedded

- name: Keep what an embedded run installs out of the controller's /opt # noqa: var-naming[no-jinja]
  ansible.builtin.set_fact:
    "{{ item.key }}": "{{ item.value }}"
  loop: "{{ _benchmark_node.own_directories | dict2items }}"

- name: Install no DUT where the run brings its own builds # noqa: var-naming[no-role-prefix]
  ansible.builtin.set_fact:
    vpp_prefix: "{{ _benchmark_node.build }}"
    dpdk_testpmd: "{{ _benchmark_node.build }}"
    dpdk_l3fwd: "{{ _benchmark_node.build }}"
  when: _benchmark_node.build | length > 0

- name: Reserve the machines
  ansible.builtin.include_role:
    name: dataplane.bench.reservation
  vars:
    reservation_purpose: the run {{ _benchmark_node.run }}
    reservation_testbed: "{{ _benchmark_node.testbed }}"
    reservation_rings: "{{ _benchmark_node.rings }}"
  when: not _benchmark_node.embedded

- name: Open the run's folder
  dataplane.bench.benchmark_step:
    step: open
  when: _benchmark_node.is_tg
  any_errors_fatal: true

- name: Give the run a first report, of what it will measure # noqa: run-once[task]
  dataplane.bench.benchmark_step:
    step: report
  run_once: true

- name: Prepare this host
  block:
    - name: Install what the tests need on the controller, since an embedded lab has no route out
      ansible.builtin.include_tasks: install.yml
      vars:
        netns_lab_outside: true
      loop: "{{ _benchmark_node.needs }}"
      loop_control:
        loop_var: _benchmark_need
        label: "{{ _benchmark_need.name }}"
      when: _benchmark_node.embedded

    - name: Build the embedded lab
      ansible.builtin.include_role:
        name: dataplane.bench.netns_lab
      vars:
        netns_lab_testbed: "{{ _benchmark_node.testbed }}"
        netns_lab_mtu: "{{ _benchmark_node.mtu }}"
        netns_lab_share: "{{ _benchmark_node.lab_share }}"
      when: _benchmark_node.embedded and _benchmark_node.is_tg

    - name: Discover the host, and refuse ports that it needs
      dataplane.bench.benchmark_step:
        step: discover

    - name: Install what the tests need
      ansible.builtin.include_tasks: install.yml
      loop: "{{ _benchmark_node.needs }}"
      loop_control:
        loop_var: _benchmark_need
        label: "{{ _benchmark_need.name }}"
      when: not _benchmark_node.embedded

    - name: Claim the ports, and check links and cables
      dataplane.bench.benchmark_step:
        step: claim

    - name: Note that the host is ready
      dataplane.bench.benchmark_step:
        step: ready
        needs: "{{ _benchmark_node.needs }}"
  rescue:
    - name: Keep the reason for the report
      dataplane.bench.benchmark_step:
        step: blame
        failure: "{{ ansible_failed_result }}"
