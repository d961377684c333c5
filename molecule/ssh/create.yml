---
- name: Build two nodes with an SSH server each
  hosts: ssh-tg
  gather_facts: false
  vars:
    ansible_connection: local
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  tasks:
    - name: Build the lab
      ansible.builtin.include_role:
        name: dataplane.bench.netns_lab
      vars:
        netns_lab_file: "{{ lab_dir }}/lab.json"
        netns_lab_testbed: 2n-ssh
        netns_lab_limit_pps: "{{ lab_limit_pps }}"
        netns_lab_lifetime_s: 1200

    - name: Make the keys
      ansible.builtin.command:
        argv: [ssh-keygen, -q, -t, ed25519, -N, "", -f, "{{ lab_dir }}/{{ item }}"]
        creates: "{{ lab_dir }}/{{ item }}"
      loop: [host_key, user_key]

    - name: Write the server's configuration
      ansible.builtin.copy:
        dest: "{{ lab_dir }}/sshd_config"
        mode: "0600"
        content: |
          HostKey {{ lab_dir }}/host_key
          AuthorizedKeysFile {{ lab_dir }}/user_key.pub
          StrictModes no
          UsePAM yes
          Subsystem sftp internal-sftp

    - name: Write the client's configuration
      ansible.builtin.copy:
        dest: "{{ lab_dir }}/ssh_config"
        mode: "0600"
        content: |
          IdentityFile {{ lab_dir }}/user_key
          UserKnownHostsFile /dev/null
          StrictHostKeyChecking no
          LogLevel ERROR
          {% for node, enter in netns_lab_result.enter.items() %}
          Host {{ node }}
            ProxyCommand {{ enter | join(' ') }} sh -c 'mkdir -p /run/sshd; exec /usr/sbin/sshd -i -f {{ lab_dir }}/sshd_config'
          {% endfor %}

    # The nodes have no way out, as in a lab with no internet.
    - name: Gather wheels for the TG's Python
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", -m, pip, download, --quiet, "--only-binary=:all:", --dest, "{{ tg_python_wheels }}",
               --python-version, "{{ lookup('ansible.builtin.pipe', '/usr/bin/python3 -V').split()[1] }}", numpy, hdrhistogram, legacy-cgi]
        creates: "{{ tg_python_wheels }}"

    - name: Let the nodes' Python make a virtual environment
      ansible.builtin.command:
        argv: [apt-get, install, --quiet, --yes, python3-venv]
        creates: /usr/lib/python3*/ensurepip
