---
- name: Tune
  ansible.builtin.import_tasks: apply.yml

- name: Say that a reboot is due
  ansible.builtin.debug:
    msg: A reboot is due before the kernel's arguments take effect. Reboot, or set host_tuning_reboot=true, and run this again.
  when: ansible_facts.host_tuning_reboot_due and (ansible_check_mode or not host_tuning_reboot | bool)

- name: Reboot, and verify the running kernel
  when: ansible_facts.host_tuning_reboot_due and host_tuning_reboot | bool and not ansible_check_mode
  block:
    - name: Reboot
      ansible.builtin.reboot:
        reboot_timeout: "{{ host_tuning_reboot_timeout_s }}"

    - name: Verify
      ansible.builtin.import_tasks: apply.yml
      vars:
        _host_tuning_rebooted: true
