---
- name: Find which machine each host is
  dataplane.bench.reservation:
    state: located
    testbed: "{{ reservation_testbed }}"
    rings: "{{ reservation_rings }}"
  register: reservation_place

# Every run takes them in this order, so no two wait for each other.
- name: Reserve each machine # noqa: run-once[task]
  dataplane.bench.reservation:
    state: held
    wait: "{{ reservation_wait }}"
    lease: "{{ reservation_lease }}"
    holder: "{{ reservation_holder }}"
    purpose: "{{ reservation_purpose }}"
    outlasts_reboot: "{{ reservation_outlasts_reboot }}"
  delegate_to: "{{ item.host }}"
  loop: >-
    {{ ansible_play_hosts | map('extract', hostvars) | selectattr('reservation_place.machine', 'defined')
       | map(attribute='reservation_place') | sort(attribute='machine') | unique(attribute='machine') }}
  loop_control:
    label: "{{ item.host }}"
  run_once: true
  any_errors_fatal: true
  register: reservation_result
