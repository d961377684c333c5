---
argument_specs:
  main:
    short_description: Get a build of Pktgen ready for a benchmark, which starts and stops it
    options:
      pktgen_dir:
        description: The folder on the host that holds the program C(pktgen). Its makers release it as source only.
        type: str
        default: /opt/pktgen
      pktgen_cores:
        description: The most cores that send and receive, from 1 to 3. One more serves control.
        type: int
        default: 3
