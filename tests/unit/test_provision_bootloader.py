"""Only this collection's arguments change, and a bad entry is never installed.

The real GRUB is tested in the guest lab. Here small scripts stand in for grub-mkconfig and grubby.
"""

import os
import sys

import pytest
from ansible_collections.dataplane.bench.plugins.module_utils.errors import BenchError
from ansible_collections.dataplane.bench.plugins.module_utils.provision.bootloader import Grub, Grubby, lacking

from tests.support.sysfs import put

OURS = ["isolcpus=1-3", "iommu=pt", "hugepagesz=1G", "hugepages=4"]
MKCONFIG = """#!/bin/sh
for file in {root}/etc/default/grub {root}/etc/default/grub.d/*.cfg; do [ ! -e "$file" ] || . "$file"; done
echo "  linux /boot/vmlinuz-6 root=UUID=1 ro $GRUB_CMDLINE_LINUX $GRUB_CMDLINE_LINUX_DEFAULT" >"$2"
"""
GRUBBY = """#!{python} -S
import sys
files = {{"/boot/vmlinuz-6": "{root}/args", "/boot/vmlinuz-0-rescue-1f": "{root}/rescue"}}
which = sys.argv[1].partition("=")[2].replace("DEFAULT", "/boot/vmlinuz-6")
option, _, given = sys.argv[-1].partition("=")
for index, kernel in enumerate(files if which == "ALL" else [which]):
    words = open(files[kernel]).read().split()
    if option == "--info":
        print(f'index={{index}}\\nkernel="{{kernel}}"\\nargs="{{" ".join(words)}}"\\nroot="UUID=1"')
        continue
    names = [word.split("=")[0] for word in given.split()]
    words = [w for w in words if w not in given.split() and (option != "--args" or w.split("=")[0] not in names)]
    with open(files[kernel], "w") as file:
        file.write(" ".join(words + (given.split() if option == "--args" else [])))
"""


@pytest.fixture
def root(tmp_path, monkeypatch):
    for name, text in (("grub-mkconfig", MKCONFIG), ("grubby", GRUBBY)):
        put(tmp_path, f"bin/{name}", text.format(root=tmp_path, python=sys.executable)).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    put(tmp_path, "etc/default/grub", 'GRUB_CMDLINE_LINUX="console=ttyS0"\nGRUB_CMDLINE_LINUX_DEFAULT="iommu=pt"')
    put(tmp_path, "boot/grub/grub.cfg", "  linux /boot/vmlinuz-6 root=UUID=1 ro console=ttyS0 iommu=pt")
    put(tmp_path, "args", "ro console=ttyS0 iommu=pt")
    put(tmp_path, "rescue", "ro isolcpus=7")
    return tmp_path


def converge(kind, root, before, arguments):
    loader = kind(root, before)
    added = loader.to_add(arguments)
    for change in loader.changes(added):
        change.make()
        assert loader.entry() == change.wanted.split(), "the diff foretold another line"
    assert kind(root, added).changes(added) == []
    return added


@pytest.mark.parametrize("kind", [Grub, Grubby])
def test_arguments_are_added_changed_and_removed_and_the_hosts_own_stay(root, kind):
    original = kind(root, []).entry()
    added = converge(kind, root, [], OURS)
    assert kind(root, added).entry() == [*original, "isolcpus=1-3", "hugepagesz=1G", "hugepages=4"]
    added = converge(kind, root, added, ["isolcpus=2-3"])
    assert kind(root, added).entry() == [*original, "isolcpus=2-3"]
    converge(kind, root, added, [])
    assert kind(root, []).entry() == original


@pytest.mark.parametrize("kind", [Grub, Grubby])
def test_a_clash_with_the_hosts_own_argument_is_refused(root, kind):
    with pytest.raises(BenchError, match="already has iommu=pt, which clashes with iommu=nopt"):
        kind(root, []).to_add(["iommu=nopt"])


@pytest.mark.parametrize("kind", [Grub, Grubby])
@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("etc/tuned/bootcmdline", 'TUNED_BOOT_CMDLINE="skew_tick=1 isolcpus=managed_irq,domain,2-5"'),
        ("boot/grub2/grubenv", "tuned_params=skew_tick=1 isolcpus=managed_irq,domain,2-5"),
        ("boot/grub2/grub.cfg", 'set tuned_params="skew_tick=1 isolcpus=managed_irq,domain,2-5"'),
    ],
)
def test_a_clash_inside_tuneds_variable_is_refused(root, kind, file, text):
    put(root, "args", "ro $tuned_params")
    put(root, "etc/default/grub", r'GRUB_CMDLINE_LINUX_DEFAULT="quiet \$tuned_params"')
    put(root, file, text)
    assert kind(root, []).to_add(["skew_tick=1", "iommu=pt"]) == ["iommu=pt"]
    with pytest.raises(BenchError, match=r"2-5, which clashes with isolcpus=1-3; remove it from TuneD's profile"):
        kind(root, []).to_add(OURS)


def test_a_pool_on_the_hosts_own_boot_line_is_named_whole(root):
    put(root, "args", "ro hugepagesz=1G hugepages=24")
    with pytest.raises(BenchError, match="already reserves hugepages with hugepagesz=1G hugepages=24, and"):
        Grubby(root, []).to_add(OURS)


def test_the_rescue_entry_is_left_as_it_was_and_a_tuned_one_is_put_right(root):
    added = converge(Grubby, root, [], OURS)
    assert (root / "rescue").read_text() == "ro isolcpus=7"
    put(root, "rescue", " ".join(["ro", *added]))
    (change,) = Grubby(root, added).changes(added)
    change.make()
    assert (root / "rescue").read_text() == "ro"


def test_a_later_file_that_overrides_the_arguments_is_named_before_any_change(root):
    put(root, "etc/default/grub.d/zzz-cloud.cfg", 'GRUB_CMDLINE_LINUX_DEFAULT="quiet"')
    with pytest.raises(BenchError, match=r"zzz-cloud.cfg overrides isolcpus=1-3"):
        Grub(root, []).changes(OURS)


def test_a_menu_that_would_lose_its_console_is_not_installed(root):
    menu = put(root, "boot/grub/grub.cfg", "linux /boot/vmlinuz-6 root=UUID=1 ro console=ttyS1,115200")
    (change,) = Grub(root, []).changes(OURS)
    with pytest.raises(BenchError, match="would lack console=ttyS1,115200"):
        change.make()
    assert "ttyS1" in menu.read_text()
    assert [*root.glob("etc/default/grub.d/*"), *root.glob("boot/grub/*")] == [menu]


def test_a_count_before_its_size_is_not_in_force():
    assert lacking(["hugepages=4", "hugepagesz=1G"], OURS[2:]) == OURS[2:]
    assert lacking(["hugepagesz=1G", "quiet", "hugepages=4"], OURS[2:]) == []
