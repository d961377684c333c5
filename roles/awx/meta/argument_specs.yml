---
argument_specs:
  main:
    short_description: Create job templates, a workflow and a nightly schedule in AWX
    description: The token is read from the environment variable C(CONTROLLER_OAUTH_TOKEN).
    options:
      awx_url:
        description: AWX's address. For Automation Platform 2.5 or later, the whole path of its API.
        type: str
        required: true
      awx_project_url:
        description: The git repository that holds this collection's checkout, with your inventory.
        type: str
        required: true
      awx_image:
        description: The image that was built from C(execution-environment.yml).
        type: str
        required: true
      awx_name:
        description: The name of each object, or its first word.
        type: str
        default: dataplane.bench
      awx_organization:
        description: The organization that owns them.
        type: str
        default: Default
      awx_project_branch:
        description: By default the repository's own.
        type: str
        default: ""
      awx_project_credential:
        description: The name of a source control credential in AWX.
        type: str
        default: ""
      awx_inventory:
        description: The name of an inventory in AWX. Without it one is made, from I(awx_inventory_file).
        type: str
        default: ""
      awx_inventory_file:
        description: The inventory's place in the project.
        type: str
        default: inventories/lab
      awx_credentials:
        description: The names of credentials in AWX for the lab's hosts.
        type: raw
        default: []
      awx_testbeds:
        description: The workflow's testbeds. By default all in this playbook's inventory that have addresses.
        type: raw
        default: []
      awx_instance_groups:
        description: By testbed, the instance group whose execution nodes can reach it.
        type: dict
        default: {}
      awx_results_dir:
        description: A folder that is mounted into every job's container.
        type: str
        default: /srv/dataplane-bench
      awx_wait:
        description: How long a job waits for machines that others hold.
        type: str
        default: 8h
      awx_nightly_job:
        description: The catalogue's job that runs each night.
        type: str
        default: daily
      awx_nightly_time:
        description: When it starts. Empty turns the schedule off.
        type: raw
        default: "22:00"
      awx_timezone:
        description: The zone of that time, such as C(Europe/Berlin).
        type: str
        default: UTC
      awx_validate_certs:
        description: Verify AWX's certificate.
        type: bool
        default: true
