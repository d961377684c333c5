"""What TRex, DPDK and the guests need from a host is found, supplied or named before they start."""

import lzma
import shutil
import subprocess
from pathlib import Path

import pytest
from ansible_collections.dataplane.bench.plugins.module_utils.errors import BenchError
from ansible_collections.dataplane.bench.plugins.module_utils.functions import guests
from ansible_collections.dataplane.bench.plugins.module_utils.host.nic_needs import need_of, unpack_firmware
from ansible_collections.dataplane.bench.plugins.module_utils.host.trex_release import check_release
from ansible_collections.dataplane.bench.plugins.module_utils.host.undo import Undo

from tests.support.generators import TREX_DIR
from tests.support.sysfs import put

E810, DDP = "8086:1592", "lib/firmware/intel/ice/ddp"


@pytest.mark.parametrize(("suffix", "program"), [(".xz", "xz"), (".zst", "zstd")])
def test_a_compressed_ddp_package_is_unpacked_for_one_run(tmp_path, monkeypatch, suffix, program):
    if not shutil.which(program):
        pytest.skip(f"it needs {program}")
    packed = put(tmp_path, f"{DDP}/ice-1.3.pkg{suffix}", "")
    packed.write_bytes(subprocess.check_output([program], input=b"profile"))
    packed.with_name(f"ice.pkg{suffix}").symlink_to(packed.name)  # As the distributions have it.
    before, undo = set(packed.parent.iterdir()), Undo(tmp_path, "ports")
    assert need_of(tmp_path, E810) is None
    unpack_firmware(tmp_path, E810, undo.later)
    assert packed.with_name("ice.pkg").read_bytes() == b"profile"
    undo.replay()
    assert set(packed.parent.iterdir()) == before
    monkeypatch.setenv("PATH", "")
    assert need_of(tmp_path, E810).name == program


def test_a_plain_ddp_package_is_left_alone_and_a_broken_one_is_named(tmp_path):
    undo = Undo(tmp_path, "ports")
    put(tmp_path, f"{DDP}/ice.pkg.xz", "").write_bytes(lzma.compress(b"profile")[:-9])
    with pytest.raises(BenchError, match=r"cannot unpack .*ice\.pkg\.xz"):
        unpack_firmware(tmp_path, E810, undo.later)
    put(tmp_path, "lib/firmware/updates/intel/ice/ddp/ice.pkg", "the host's own")
    unpack_firmware(tmp_path, E810, undo.later)
    assert not undo.replay()


def test_a_trex_for_another_cpu_is_refused(tmp_path):
    with pytest.raises(BenchError, match="holds no _t-rex-64"):
        check_release(tmp_path)
    (tmp_path / "_t-rex-64").write_bytes(b"\x7fELF".ljust(18, b"\0") + bytes([21, 0]))
    with pytest.raises(BenchError, match="built for ppc64le, and the host is"):
        check_release(tmp_path)


@pytest.mark.skipif(not shutil.which("gcc"), reason="it needs gcc")
def test_a_driver_that_needs_a_newer_rdma_core_is_named(tmp_path):
    def library(name, source, *options):
        argv = ["gcc", "-shared", "-fPIC", "-o", name, "-xc", "-", *options]
        subprocess.run(argv, cwd=tmp_path, input=source, text=True, check=True)

    def rdma_core(version):
        put(tmp_path, "versions", f"{version} {{ global: dv; }};")
        library("libmlx5.so.1", "void dv(void) {}", "-Wl,--version-script=versions,-soname=libmlx5.so.1")

    shutil.copy("/bin/true", tmp_path / "_t-rex-64")
    with pytest.raises(BenchError, match=r"has no libmlx5-64\.so"):
        check_release(tmp_path, ["--mlx5-so"])
    (tmp_path / "so").mkdir()
    rdma_core("MLX5_1.24")
    library("so/libmlx5-64.so", "void dv(void); void f(void) { dv(); }", "-L.", "-l:libmlx5.so.1")
    check_release(tmp_path, ["--mlx5-so"])
    rdma_core("MLX5_1.22")
    check_release(tmp_path)
    with pytest.raises(BenchError, match=r"needs MLX5_1\.24 in .*libmlx5\.so\.1, .* a newer rdma-core"):
        check_release(tmp_path, ["--mlx5-so"])


@pytest.mark.skipif(not TREX_DIR, reason="TREX_DIR is not set")
def test_a_real_trex_passes_and_without_its_libraries_does_not(tmp_path):
    check_release(Path(TREX_DIR))
    (tmp_path / "_t-rex-64").symlink_to(Path(TREX_DIR, "_t-rex-64"))
    with pytest.raises(BenchError, match=r"_t-rex-64 needs .*lib"):
        check_release(tmp_path)


def test_red_hats_qemu_stands_in_only_for_a_missing_default(tmp_path, monkeypatch):
    monkeypatch.setattr(guests, "RED_HAT_QEMU", put(tmp_path, "libexec/qemu-kvm", ""))
    monkeypatch.setenv("PATH", str(tmp_path))
    assert guests.qemu_program("qemu-system-x86_64") == str(guests.RED_HAT_QEMU)
    assert guests.qemu_program("/opt/qemu") == "/opt/qemu"
    put(tmp_path, "qemu-system-x86_64", "").chmod(0o755)
    assert guests.qemu_program("qemu-system-x86_64") == "qemu-system-x86_64"
