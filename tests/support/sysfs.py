"""Trees of sysfs and procfs in the shapes that real servers have."""

from __future__ import annotations

from pathlib import Path

CPUINFO = {
    "intel": "vendor_id\t: GenuineIntel\nmodel name\t: Xeon\nmicrocode\t: 0x2000043\n",
    "amd": "vendor_id\t: AuthenticAMD\nmodel name\t: EPYC\n",
    "arm": "CPU implementer\t: 0x41\nCPU part\t: 0xd0c\n",
}


def put(root: Path, path: str, text: object) -> Path:
    file = root / path
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(f"{text}\n")
    return file


def server(
    root, sockets, cores, threads=1, *, numbering="blocks", nodes=1, vendor="intel", offline=(), memory_mb=96_000
):
    """Write the CPUs and memory. `cores` and `nodes` are for each socket, and `memory_mb` for each node.

    In `blocks` each socket's cores count up and the siblings follow them all. `interleaved` alternates the
    sockets, as Dell's firmware does, and `adjacent` keeps siblings side by side, as hypervisors do.
    """

    def number(socket, core, thread):
        if numbering == "adjacent":
            return (socket * cores + core) * threads + thread
        first = core * sockets + socket if numbering == "interleaved" else socket * cores + core
        return first + thread * sockets * cores

    def text(cpus):
        return ",".join(str(cpu) for cpu in sorted(cpus) if cpu not in offline)

    base, by_node = root / "sys/devices/system", {}
    for socket in range(sockets):
        for core in range(cores):
            siblings = [number(socket, core, thread) for thread in range(threads)]
            by_node.setdefault(socket * nodes + core * nodes // cores, []).extend(siblings)
            for cpu in set(siblings) - set(offline):  # An offline CPU has no topology.
                put(base, f"cpu/cpu{cpu}/topology/thread_siblings_list", text(siblings))
                put(base, f"cpu/cpu{cpu}/topology/physical_package_id", socket)
    put(base, "cpu/online", text(range(sockets * cores * threads)))
    put(base, "cpu/isolated", "")
    for node, cpus in by_node.items():
        numa_node(root, node, text(cpus), memory_mb)
    put(root, "proc/cpuinfo", CPUINFO[vendor])
    return root


def numa_node(root, node, cpus, memory_mb):
    folder = root / f"sys/devices/system/node/node{node}"
    put(folder, "cpulist", cpus)
    put(folder, "meminfo", f"Node {node} MemTotal: {memory_mb * 1024} kB")
    for size_kb in (2048, 1048576):
        for name in ("nr_hugepages", "free_hugepages"):
            put(folder, f"hugepages/hugepages-{size_kb}kB/{name}", 0)


def pci_device(root, address, driver, *, group=None, kind="0x020000", device="8086:1572", total_vfs=0, **facts):
    """Write a PCI device, and return its entry in the facts' `nics`."""
    folder = root / "sys/bus/pci/devices" / address
    vendor, model = device.split(":")
    for name, value in {"class": kind, "vendor": f"0x{vendor}", "device": f"0x{model}"}.items():
        put(folder, name, value)
    if total_vfs:
        put(folder, "sriov_totalvfs", total_vfs)
        put(folder, "sriov_numvfs", 0)
    (root / "sys/bus/pci/drivers" / driver).mkdir(parents=True, exist_ok=True)
    (folder / "driver").symlink_to(root / "sys/bus/pci/drivers" / driver)
    if group is not None:
        members = root / f"sys/kernel/iommu_groups/{group}/devices"
        members.mkdir(parents=True, exist_ok=True)
        (members / address).symlink_to(folder)
        (folder / "iommu_group").symlink_to(members.parent)
    interface = f"p{address[5:7]}f{address[-1]}" if kind.startswith("0x02") and driver != "vfio-pci" else None
    if interface:
        (folder / "net" / interface).mkdir(parents=True)
    return {
        "pci": address,
        "interface": interface,
        "mac": f"3c:fd:fe:00:{address[5:7]}:0{address[-1]}",
        "iommu_group": None if group is None else str(group),
        "physfn": None,
        "management": False,
        "in_use": False,
        **facts,
    }


def hybrid(root, big_cores, little_cores):
    """Write an Intel CPU whose performance cores have two threads each, and come before its efficiency cores."""
    server(root, 1, big_cores, 2, numbering="adjacent")
    base, first_little, count = root / "sys/devices/system", 2 * big_cores, 2 * big_cores + little_cores
    for cpu in range(first_little, count):
        put(base, f"cpu/cpu{cpu}/topology/thread_siblings_list", cpu)
        put(base, f"cpu/cpu{cpu}/topology/physical_package_id", 0)
    put(base, "cpu/online", f"0-{count - 1}")
    put(base, "node/node0/cpulist", f"0-{count - 1}")
    put(root, "sys/devices/cpu_core/cpus", f"0-{first_little - 1}")
    put(root, "sys/devices/cpu_atom/cpus", f"{first_little}-{count - 1}")
    return root
