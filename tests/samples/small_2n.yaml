---
metadata:
  version: 0.1

nodes:
  TG:
    type: TG
    subtype: TREX
    host: tg.invalid
    arch: x86_64
    port: 6001
    username: labuser
    password: 0123 # yamllint disable-line rule:octal-values
    interfaces:
      port1:
        mac_address: 02:11:22:33:44:55
        pci_address: "0000:17:00.0"
        link: link1
        model: Intel-E810CQ
      port2:
        mac_address: "00:00:00:00:00:00"
        pci_address: "0000:17:00.1"
        link: link2
        model: Intel-E810CQ
      port3:
        pci_address: "0000:18:00.0"
        link: unplugged
        model: Mellanox-CX7VEAT
  DUT1:
    type: DUT
    host: dut.invalid
    arch: aarch64
    username: root
    password: "{{ not a template }}"
    interfaces:
      port1:
        pci_address: "0002:02:00.0"
        link: link1
        model: Cavium-A063-100G
      port2:
        pci_address: "0002:03:00.0"
        link: link2
        model: Cavium-A063-100G
