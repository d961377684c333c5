---
prerun: false
ansible:
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_SCENARIO_DIRECTORY}/inventory
  env:
    ANSIBLE_COLLECTIONS_PATH: ${MOLECULE_PROJECT_DIRECTORY}/collections
    ANSIBLE_TRANSFORM_INVALID_GROUP_CHARS: ignore
scenario:
  test_sequence:
    - create
    - converge
    - idempotence
    - verify
    - destroy
