---
- name: Give the machine back
  dataplane.bench.reservation:
    state: released
  register: reservation_result # So that later tasks name no lease.
