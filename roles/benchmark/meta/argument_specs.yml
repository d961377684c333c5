---
argument_specs:
  main:
    short_description: Plan and run a benchmark on the testbeds of the play
    options:
      benchmark_tests:
        description: Test names or globs.
        type: raw
      benchmark_select:
        description: A tag expression, such as C(ip4 and scale and not 2m).
        type: raw
      benchmark_job:
        description: A job from the catalogue. With no tests chosen either, it is C(smoke).
        type: raw
      benchmark_methods:
        description: Any of C(mrr), C(ndrpdr), C(soak), C(functional), C(reconf), C(http) and C(bps). By default a test's own, or the first two.
        type: raw
      benchmark_frames:
        description: Frame sizes, C(imix) or C(smallest). The default is the smallest, 64 or for IPv6 78.
        type: raw
      benchmark_cores:
        description: Physical cores for the DUT's workers. By default 1.
        type: raw
      benchmark_dut:
        description: Any of C(vpp), C(testpmd), C(l3fwd), C(ovs), C(ovs-offload), C(prox), C(pod), C(linux) and C(external). By default the testbed's.
        type: raw
      benchmark_driver:
        description: How the DUT drives its ports. C(vfio-pci), C(iavf), C(rdma), C(mlx5), C(af_xdp) or C(af_packet). By default the first that suits.
        type: raw
      benchmark_nic:
        description: The NIC models to test. By default the first in the inventory.
        type: raw
      benchmark_generator:
        description: C(trex), C(builtin), C(prox), C(pktgen) or C(command). By default the testbed's.
        type: raw
      benchmark_preset:
        description: The goals of C(ndrpdr). C(csit), the default, C(csit-1901), C(rfc2544), C(tst009) or C(quick).
        type: raw
      benchmark_options:
        description: Options for the measuring modules, by method.
        type: raw
      benchmark_repeat:
        description: How often to measure each test, with the DUT restarted each time. By default 1, or 5 with C(benchmark_builds).
        type: raw
      benchmark_builds:
        description: Builds on the DUT to measure in alternation, oldest first, as C(NAME=PATH). A path is VPP's prefix, or DPDK's program.
        type: raw
      benchmark_bisect:
        description: Search C(benchmark_builds) for the first bad one, and measure only those that this takes.
        type: raw
      benchmark_hints:
        description: Start each search from the last result of the same test. By default true.
        type: raw
      benchmark_catalogue:
        description: Catalogue folders of your own.
        type: raw
      benchmark_results_dir:
        description: Where runs are kept. By default C(results) in the current folder.
        type: raw
      benchmark_resume:
        description: Run only what an earlier run lacks, into its folder. C(true) for the testbed's newest run, or a run's name or path.
        type: raw
      benchmark_rehearse:
        description: Build the testbed from namespaces on the controller, and run there.
        type: raw
