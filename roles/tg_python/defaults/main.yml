---
tg_python_dir: /opt/dataplane-bench/venv
tg_python_wheels: ""
