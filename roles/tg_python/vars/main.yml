---
# TRex's client imports cgi, which Python 3.13 dropped.
_tg_python_libraries: [numpy>=1.23, hdrhistogram>=0.10.3, "legacy-cgi; python_version >= '3.13'"]
_tg_python_pip: "{{ [tg_python_dir ~ '/bin/pip', 'install'] + _tg_python_libraries }}"
_tg_python_offline: [--no-index, --find-links, "{{ tg_python_dir }}/wheels"]
# The answer is marked, because a login script's greeting comes with it.
_tg_python_probe: >-
  import importlib.util, sys;
  assert all(map(importlib.util.find_spec, ("numpy", "hdrh", "cgi")));
  print("dataplane-bench-python", sys.executable)
