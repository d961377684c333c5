---
argument_specs:
  main:
    short_description: Make SR-IOV virtual functions that come back at each boot
    options:
      sriov_state:
        description: C(absent) removes the VFs.
        type: str
        choices: [present, absent]
        default: present
      sriov_devices:
        description:
          - The PFs, each a mapping with its C(pci) address in quotes. A PF that was listed before and is no longer loses its VFs.
          - C(count) is a number or C(max). By default it is enough for C(vfs), or else the most that the device has.
          - C(vfs) lists VFs one by one, each with any of C(id), C(mac), C(vlan), C(trust), C(spoofchk), C(max_tx_rate_mbps) and C(driver),
            which is C(kernel) or C(vfio-pci). C(each) gives the same keys for all of them.
          - C(scheme) numbers them as CSIT does, with trust on and the spoof check off. The first half of such PFs is taken to be cabled to the second.
            VF I(n) of pair I(p) is on VLAN 1100 + 100I(p) + I(n).
          - C(mode) is C(legacy), or C(switchdev) for a representor for each VF.
          - A QuickAssist device takes only C(driver). VFs of a bifurcated driver, such as mlx5, stay with it.
        type: list
        elements: dict
        default: []
      sriov_mac_prefix:
        description: The first four bytes of the scheme's MAC addresses. Give hosts that share a cable different ones.
        type: raw
        default: "ba:dc:0f:fe"
