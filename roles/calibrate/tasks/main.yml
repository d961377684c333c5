---
- name: Install the tools
  ansible.builtin.include_role:
    name: dataplane.bench.packages
  vars:
    packages_programs: [oslat, stress-ng, numactl]

- name: Look for lmbench
  ansible.builtin.stat:
    path: /usr/lib/lmbench
  register: _calibrate_lmbench

# Debian has it in non-free, Ubuntu in multiverse, and Red Hat not at all. The table says so if it is missing.
- name: Install lmbench where the host's repositories have it
  when: not _calibrate_lmbench.stat.exists
  block:
    - name: Find the package manager
      ansible.builtin.setup:
        gather_subset: ["!all", "!min", pkg_mgr]

    - name: Install lmbench
      ansible.builtin.include_role:
        name: dataplane.bench.packages
        tasks_from: install
      vars:
        packages_names: [lmbench]
        packages_optional: true

- name: Measure
  dataplane.bench.calibrate:
    jitter_s: "{{ calibrate_jitter_s }}"
    bandwidth_s: "{{ calibrate_bandwidth_s }}"
    latency_mb: "{{ calibrate_latency_mb }}"
    force: "{{ calibrate_force }}"
  environment: "{{ reservation_result.results[0].environment | default({}) }}"
  register: calibrate_result

- name: Show the figures
  ansible.builtin.debug:
    msg: "{{ calibrate_result.calibration | dataplane.bench.calibration_lines }}"
  when: calibrate_result.calibration is not none
