---
packages_dir: ""
