---
# TRex's client imports cgi, which Python 3.13 dropped.
_tg_python_libraries: [numpy>=1.23, hdrhistogram>=0.10.3, "legacy-cgi; python_version >= '3.13'"]
_tg_python_offline: [--no-index, --find-links, "{{ tg_python_dir }}/wheels"]
_tg_python_probe: >-
  import importlib.util, sys;
  assert all(map(importlib.util.find_spec, ("numpy", "hdrh", "cgi")));
  print("found", sys.executable)
