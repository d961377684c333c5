---
# The controller's libraries, for AWX. The collection itself comes from AWX's project.
version: 3
images:
  base_image:
    name: quay.io/centos/centos:stream9
dependencies:
  python_interpreter:
    package_system: python3.12
    python_path: /usr/bin/python3.12
  ansible_core:
    package_pip: ansible-core>=2.19
  ansible_runner:
    package_pip: ansible-runner
  python: requirements.txt
  system: bindep.txt
additional_build_files:
  - {src: requirements-reports.txt, dest: reports}
additional_build_steps:
  append_final:
    - COPY _build/reports/requirements-reports.txt /tmp/
    - RUN $PYCMD -m pip install --no-cache-dir --requirement /tmp/requirements-reports.txt
