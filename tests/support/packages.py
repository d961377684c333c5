"""Small packages and repositories, for the tests of installing."""

import base64
import http.server
import os
import shutil
import ssl
import threading
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pytest

from tests.support.namespace import sh

needs_debian = pytest.mark.skipif(not shutil.which("dpkg-deb"), reason="it needs dpkg")
VPP_SOURCE = os.environ.get("VPP_SOURCE")
# These do to a host what VPP's own do. With VPP_SOURCE, its own are used.
_SCRIPTS = {
    "preinst": "#!/bin/sh\n",
    "postinst": '#!/bin/sh -e\n[ "$VPP_INSTALL_SKIP_SYSCTL" ] || sysctl --system\n#DEBHELPER#\n',
    "postrm": "#!/bin/sh\nfor device in /sys/bus/pci/drivers/vfio-pci/0*; do\n"
    '[ ! -e "$device" ] || basename "$device" >"$device/../unbind"; done\n',
}
# In place of what debhelper adds for a service: enable it, and start it unless systemd is to be left alone.
_SERVICE = """mkdir -p /etc/systemd/system/multi-user.target.wants
ln -sf /lib/systemd/system/vpp.service /etc/systemd/system/multi-user.target.wants/
[ "$SYSTEMD_OFFLINE" = 1 ] || touch /run/vpp-was-started"""


def vpp_deb(folder, version, note=""):
    """Make a package that, like the real one, has a sysctl file for hugepages and scripts that change the host."""
    tree = folder / "tree"
    files = {
        "DEBIAN/control": f"Package: vpp\nVersion: {version}\nArchitecture: all\n"
        "Maintainer: none\nDescription: a stand-in\n",
        "DEBIAN/conffiles": "/etc/sysctl.d/80-vpp.conf\n",
        "etc/sysctl.d/80-vpp.conf": "vm.nr_hugepages=1024\n",
        "usr/bin/vpp": f"#!/bin/sh\necho vpp v{version} built by nobody # {note}\n",
    }
    for name, text in _SCRIPTS.items():
        script = Path(VPP_SOURCE, f"src/pkg/debian/vpp.{name}").read_text() if VPP_SOURCE else text
        files[f"DEBIAN/{name}"] = script.replace("#DEBHELPER#", _SERVICE)
    for name, text in files.items():
        (tree / name).parent.mkdir(parents=True, exist_ok=True)
        (tree / name).write_text(text)
        (tree / name).chmod(0o755 if text.startswith("#!") else 0o644)
    package = folder / f"vpp_{version}_all.deb"
    sh(f"dpkg-deb -Znone --build {tree} {package}")
    shutil.rmtree(tree)  # A role would copy each of its files along with the packages.
    return package


def signed_repository(folder, versions):
    """Lay packages out as FD.io does."""
    distribution, suite = sh(". /etc/os-release; echo $ID $VERSION_CODENAME").split()
    for version in versions:
        vpp_deb(folder / distribution, version)
    sh(f"""cd {folder / distribution}; export GNUPGHOME=/run/gnupg; mkdir -m 700 $GNUPGHOME
        binary=dists/{suite}/main/binary-$(dpkg --print-architecture)
        gpg -q --batch --passphrase '' --quick-generate-key test ed25519; gpg --armor --export > ../gpgkey
        mkdir -p $binary; apt-ftparchive packages . > $binary/Packages
        apt-ftparchive -o APT::FTPArchive::Release::Codename={suite} release dists/{suite} |
            gpg --clearsign > dists/{suite}/InRelease
        gpgconf --kill all""")


@contextmanager
def served(folder, *, login=None, tls=False):
    class Handler(http.server.SimpleHTTPRequestHandler):
        def do_GET(self):
            if login and self.headers["Authorization"] != f"Basic {base64.b64encode(login.encode()).decode()}":
                self.send_error(401)
            else:
                super().do_GET()

    with http.server.HTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        if tls:
            sh(f"openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -keyout {folder}/key -out {folder}/cert")
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(folder / "cert", folder / "key")
            server.socket = context.wrap_socket(server.socket, server_side=True)
        thread = threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02})
        thread.start()
        try:
            yield f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
            thread.join()
