---
# Two nodes that Ansible reaches over real SSH, and treats as any two servers. It needs root.
prerun: false
ansible:
  env:
    ANSIBLE_COLLECTIONS_PATH: ${MOLECULE_PROJECT_DIRECTORY}/collections
    ANSIBLE_TRANSFORM_INVALID_GROUP_CHARS: ignore
  executor:
    backend: ansible-playbook
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_SCENARIO_DIRECTORY}/inventory.yml
scenario:
  test_sequence: [destroy, create, converge, verify, destroy]
