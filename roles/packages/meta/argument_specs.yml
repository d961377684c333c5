---
argument_specs:
  main:
    short_description: Install the distribution's packages for the programs that a host lacks
    options:
      packages_programs:
        description: The programs that must be there.
        type: list
        elements: str
        required: true
