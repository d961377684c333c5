---
argument_specs:
  main:
    short_description: Install what the Linux kernel needs to serve as a DUT
    options: {}
