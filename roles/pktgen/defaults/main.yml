---
pktgen_dir: /opt/pktgen
pktgen_cores: 3
