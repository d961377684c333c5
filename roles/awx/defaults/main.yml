---
awx_name: dataplane.bench
awx_organization: Default
awx_project_branch: ""
awx_project_credential: ""
awx_inventory: ""
awx_inventory_file: inventories/lab
awx_credentials: []
awx_testbeds: []
awx_instance_groups: {}
awx_results_dir: /srv/dataplane-bench
awx_wait: 8h
awx_nightly_job: daily
awx_nightly_time: "22:00"
awx_timezone: UTC
awx_validate_certs: true
