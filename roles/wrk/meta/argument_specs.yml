---
argument_specs:
  main:
    short_description: Install wrk and nginx on a TG, and start no service
    options: {}
