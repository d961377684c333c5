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
      packages_dir:
        description: A folder of C(.deb) or C(.rpm) files on the controller, for a lab with no internet. Every role then installs from it alone.
        type: str
        default: ""
