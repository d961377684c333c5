---
argument_specs:
  main:
    short_description: Keep PCI devices on vfio, and install what NICs need
    options:
      vfio_state:
        description: C(absent) gives the devices back to the kernel. Packages stay.
        type: str
        choices: [present, absent]
        default: present
      vfio_devices:
        description:
          - The PCI addresses to keep on vfio, in quotes. One that was listed before and is no longer goes back to the kernel.
          - Devices of a bifurcated driver, such as mlx5, stay with it.
        type: list
        elements: raw
        default: []
      vfio_nics:
        description: More PCI addresses, of NICs whose firmware files and libraries are looked for but which are not bound.
        type: list
        elements: raw
        default: []
      vfio_unsafe_noiommu:
        description: Bind without an IOMMU. Any user of a device can then read and write all memory.
        type: bool
        default: false
