PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH):/usr/sbin:/sbin
export PYTHONPATH := $(CURDIR)/collections

LAB_TOOLS = ip:iproute2:iproute nft:nftables ethtool:ethtool pgrep:procps:procps-ng nsenter:util-linux
TEST_TOOLS = dpdk-testpmd:dpdk-dev:dpdk-tools sshd:openssh-server ssh:openssh-client:openssh-clients chromium:chromium \
	gpg:gnupg:gnupg2 apt-ftparchive:apt-utils sudo:sudo openssl:openssl git:git ovs-vsctl:openvswitch-switch:openvswitch \
	ovs-vswitchd-dpdk:openvswitch-switch-dpdk:openvswitch-dpdk nginx:nginx wrk:wrk conntrack:conntrack:conntrack-tools

.PHONY: demo test test-ssh test-lab test-pci test-unattended test-install test-reports test-services lint bench docs setup setup-dev

demo: setup
	ansible-playbook benchmark.yml -l 2n-veth

# Tests that measure a rate want the machine to themselves. These measure none.
WITHOUT_RATES = $(addprefix tests/integration/test_,installs.py vpp_install.py report_page.py own_traffic.py)

test: setup-dev
	pytest --numprocesses=2 --dist=loadfile $(WITHOUT_RATES) tests/unit
	pytest tests/integration $(addprefix --ignore=,$(WITHOUT_RATES))

test-ssh: setup-dev
	molecule test --scenario-name ssh

test-lab: setup-dev
	molecule/guests/install-tools
	molecule test --scenario-name provision

# TREX_DIR is an unpacked TRex, and VPP_PREFIX the tree that holds bin/vpp.
ifeq ($(and $(TREX_DIR),$(VPP_PREFIX)),)
test-pci:
	@echo "Skipped: test-pci needs real programs. Set TREX_DIR and VPP_PREFIX."
else
test-pci: setup-dev
	molecule/guests/install-tools
	molecule test --scenario-name pci
endif

test-unattended: setup-dev
	pytest tests/unattended

# NEWEST_PYTHON is one that the newest ansible-core runs on.
test-install: setup-dev
	pytest tests/install

# The servers run with no route out. MinIO is not in Debian, so its tests need micromamba, or a minio on the PATH.
test-reports: setup-dev
	@scripts/system-packages prometheus:prometheus prometheus-pushgateway:prometheus-pushgateway java:default-jre-headless:java-17-openjdk
	pip install --quiet --disable-pip-version-check --requirement tests/reports/requirements.txt
	[ -d .venv/minio ] || ! command -v micromamba || micromamba create -qy -p $(CURDIR)/.venv/minio -c conda-forge minio-server
	PATH=$$PATH:$(CURDIR)/.venv/minio/bin unshare --net sh -c 'ip link set lo up && pytest tests/reports'

# Kubernetes is not in Debian, so its test needs micromamba, or etcd, kube-apiserver and kubectl on the PATH.
test-services: setup-dev
	@scripts/system-packages qemu-system-x86_64:qemu-system-x86 cpio:cpio modprobe:kmod podman:podman runc:runc lxc-execute:lxc
	@ls /boot/vmlinuz-* >/dev/null 2>&1 || scripts/system-packages a-kernel:linux-image-cloud-amd64
	[ -d .venv/kube ] || ! command -v micromamba || micromamba create -qy -p $(CURDIR)/.venv/kube -c conda-forge \
		kubernetes-server kubernetes-client etcd
	PATH=$$PATH:$(CURDIR)/.venv/kube/bin pytest tests/services

lint: setup-dev
	ruff check .
	ruff format --check .
	mypy
	ansible-lint
	python -m tests.support.reference --check

docs: setup-dev
	python -m tests.support.reference

# One at a time, since each wants the machine to itself.
bench: setup-dev
	for name in mlrsearch plrsearch real_search generator overhead catalogue testbeds trex connections services playbooks reports gate; do python -m tests.benchmarks.$$name || exit; done
	FAULT_ROUNDS=2 pytest --quiet --capture=no tests/unattended -k traffic_stops

setup: .venv/requirements.txt
	@scripts/system-packages $(LAB_TOOLS)

setup-dev: setup .venv/requirements-dev.txt
	@scripts/system-packages $(TEST_TOOLS)

.venv/bin/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed; set PYTHON")'
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || [ "$$(id -u)" != 0 ] || scripts/system-packages python3-venv:python3-venv
	$(PYTHON) -m venv .venv

.venv/%.txt: %.txt | .venv/bin/pip
	.venv/bin/pip install --quiet --disable-pip-version-check --requirement $<
	@cp $< $@

.SECONDARY: .venv/bin/pip
