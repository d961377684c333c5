---
argument_specs:
  main:
    short_description: Give a traffic generator a Python with the libraries that measuring needs
    options:
      tg_python_dir:
        description: Where to make a virtual environment, if the host's Python lacks them.
        type: str
        default: /opt/dataplane-bench/venv
      tg_python_wheels:
        description: A folder of wheels on the controller, for a lab with no internet.
        type: str
        default: ""
