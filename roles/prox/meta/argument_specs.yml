---
argument_specs:
  main:
    short_description: Get a build of PROX ready for a benchmark, which starts and stops it
    options:
      prox_dir:
        description: The folder on the host that holds the program C(prox). Its makers release it as source only.
        type: str
        default: /opt/prox
      prox_cores:
        description: The most cores that send and receive, of which it can use 1, 2 or 4. One more serves control.
        type: int
        default: 4
      prox_descriptors:
        description: The size of each receive and transmit ring when it is the DUT.
        type: int
        default: 1024
