"""Documentation that the measuring modules share."""

from __future__ import annotations


class ModuleDocFragment:
    BASE = r"""
requirements:
  - Python 3.9 or later with numpy, which the role C(dataplane.bench.tg_python) provides.
  - C(flock), from util-linux.
attributes:
  check_mode:
    description: Checks every option and sends nothing.
    support: full
  diff_mode:
    description: Nothing on the host changes.
    support: none
  async:
    description: The measurement is detached already, and its progress is printed as it runs.
    support: none
options:
  sealed_generator:
    description: Set by the action plugin, which moves O(generator) here to keep it out of logs. Leave it unset.
    type: str
  sealed_dut_commands:
    description: Likewise for O(dut_commands). Leave it unset.
    type: str
  dut_commands:
    description:
      - Commands that this host runs to act on the device, each a list of words. C(reset) empties its session table before a trial,
        C(change) changes its configuration under load, and C(client) runs its client.
    type: dict
  relayed:
    description: Set by the role C(dataplane.bench.benchmark), to what it does on the DUT itself. Leave it unset.
    type: list
    elements: str
  turn_lock:
    description: An existing file that generators on one CPU lock, to take turns with trials of over 50 kpps.
    type: path
  labels:
    description:
      - How the report names this result. The keys are C(testbed), C(dut), C(build), C(nic), C(driver), C(test), C(frame) and C(cores).
      - By default the testbed is the host's name, and the test is the task's.
    type: dict
notes:
  - Each result is appended to the fact C(dataplane_results), which the role C(dataplane.bench.report) renders.
  - If the controller is silent for 10 s, traffic stops. The measurement goes on if it returns within 150 s.
"""

    DOCUMENTATION = r"""
options:
  generator:
    description:
      - The traffic generator, as a mapping with C(type) and the keys of that type.
      - C(builtin) takes C(ports), the names of two interfaces, and C(cpu), the CPU to send from. It needs root.
      - C(trex) takes C(dir), the folder of the running server's release; C(ports), two of its port numbers
        (0 and 1 by default); C(rpc_port) and C(publisher_port); C(link_gbps), the least link speed to accept;
        and C(tolerance_s), the seconds of traffic that may go unsent (10 microseconds by default).
      - C(prox) and C(pktgen) start that program for the measurement, and need root. They take C(dir), the folder that holds it;
        C(ports), two PCI addresses or interfaces; C(cpus), those that send and receive, and C(main_cpu); C(link_gbps);
        and C(tolerance_s), how late the last frame may leave (1 ms by default).
      - C(prox) also takes C(bucket_bits), the width of its latency buckets as a power of two of clock cycles;
        and C(address), the control sockets of two PROXes that already run, each as C(host), C(host:port) or a path.
      - C(command) takes C(argv), a program that answers one JSON line for each trial; C(env), its extra environment;
        C(stops_early), if it understands C(max_lost); C(tolerance_s); and C(timeout_s), how late an answer may be (60 s).
        Its frames' size is proved if its answers also give C(offered_bytes) and C(forwarded_bytes).
    type: dict
    required: true
  traffic:
    description:
      - What to send. The C(command) generator needs none.
      - C(frame) is a size in bytes from 64 to 9216, with the FCS and without VLAN tags, or C(imix).
      - C(directions) lists one or two mappings. The first leaves by the first port and returns by the second.
      - A direction takes C(src_ip) and C(dst_ip), and optionally C(src_mac), C(dst_mac), C(protocol) (61 by default, or
        C(udp)), C(src_port), C(dst_port) and C(vlans). An address, port or tag may be a range, written C(first-last).
      - C(random) draws a direction's IP addresses from their ranges. C(opens_sessions) has its flows learnt before
        the other direction is tried. C(encrypted) says that it arrives as ESP. C(geneve) or C(vxlan) sends it through tunnels, and
        takes their C(src_ip), C(dst_ip), range of C(vni) and first C(inner_mac).
      - With C(address) the builtin generator answers ARP and neighbour discovery for it, and with C(gateway) it sends
        to that router. Otherwise frames go to C(dst_mac), or to the other port's own address.
      - C(profile), in place of C(directions), is the path on the TG of a TRex stream profile.
      - With C(transactions), a TRex that was started with C(--astf) opens connections from the first direction's sources
        to its destinations, and every load is transactions a second. It takes C(protocol) (C(udp) or C(tcp)),
        C(data_frames) in each direction (0), C(ports) for each client (63), and C(stateful), if the DUT keeps sessions.
    type: dict
  arrival:
    description:
      - How the frames of each direction of O(traffic) must come back, as one mapping for each direction.
      - C(frame_bytes) is their size with the FCS, or a list of the sizes that are right. For IMIX it is their mean.
        By default a frame comes back as it left, or with the tags and the tunnel of the opposite direction.
        Give it if the DUT adds a header of its own.
      - With C(routed), frames must come back to the far port's MAC address, and not to the one that they left with.
        It is true by default if the direction has a C(gateway).
      - C(network) is the IP prefix behind the far port. If the DUT rewrites a destination address, it must lie in there.
    type: list
    elements: dict
  port_names:
    description: What messages call the generator's two ports. By default they have the names in O(generator).
    type: list
    elements: str
  line_rate_gbps:
    description:
      - The most that the path carries in one direction. With a TRex profile, whose frames are known only once they
        have been sent, O(max_load_pps) is lowered until they fit in it.
    type: raw
  min_load_pps:
    description: The least load to try, all directions summed. By default 18,002 pps, or O(max_load_pps) if that is less.
    type: raw
  max_load_pps:
    description: The greatest load to try, all directions summed. A number, or text such as C(29.76 Mpps).
    type: raw
    required: true
  late_wait_s:
    description: How long after a trial a frame still counts as forwarded. By default 0.01 s, or the preset's.
    type: raw
  rest_s:
    description: A pause after each trial. By default none, or the preset's.
    type: raw
  warmup_s:
    description: Seconds at the maximum load that are discarded before measuring. By default 1.
    type: raw
  hold_s:
    description: Leave a load running after the task, for up to this many seconds and never over 10, so that the DUT can be watched.
    type: raw
"""
