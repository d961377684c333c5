---
prox_dir: /opt/prox
prox_cores: 4
prox_descriptors: 1024
