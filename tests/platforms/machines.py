"""Other systems and versions, staged on x86-64 Debian. Each is made once, and then kept.

They are set up from the network. Whatever then runs on them has a network of loopback alone.
"""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
FOLDER = Path(os.environ.get("TETRISAI_MACHINES", ROOT / ".venv/machines"))

# Processes of its own too, so that none outlives the command. The shell stays, to reap orphans.
_ISOLATED = ["unshare", "--net", "--pid", "--mount-proc", "--kill-child"]
_ISOLATED += ["sh", "-c", 'ip link set lo up && "$@"; exit', "-"]
_HOST_ONLY = ("OPENBLAS_CORETYPE", "PYTHONDONTWRITEBYTECODE", "PYTHONPATH", "PYTEST_CURRENT_TEST")
_TEST_TOOLS = ("gymnasium>=1.1", "httpx>=0.27", "jsonschema>=4.20", "pytest>=8.2")


@dataclass
class Machine:
    home: Path
    python: list
    settings: dict = field(default_factory=dict)

    def run(self, *arguments, **options):
        """Run its Python in the checkout."""
        environment = {key: value for key, value in os.environ.items() if key not in _HOST_ONLY}
        environment |= {"NUMBA_CACHE_DIR": str(self.home / "kernels"), **self.settings}
        command = [*_ISOLATED, *self.python, *arguments]
        return subprocess.run(command, cwd=ROOT, env=environment, text=True, check=True, **options)

    def test(self, *arguments):
        self.run("-m", "pytest", "-q", "-p", "no:cacheprovider", *arguments)

    def digests(self, *cases):
        """All from one process, since an emulated Python is slow to start."""
        lines = self.run("-m", "tests.platforms.games", *cases, stdout=subprocess.PIPE).stdout
        return dict(line.split() for line in lines.splitlines())


def windows():
    """Python for 64-bit Windows, under wine."""
    _need_debian("wine", "wine64", "binutils")
    home = _python_from_conda("windows", "win-64")
    target = f"--target={home}/python/Lib/site-packages"
    _install(target, "--python-version=3.11", "--python-platform=x86_64-pc-windows-msvc")
    # wine 8 hangs in WMI, and lacks the source of random numbers that Rust's libraries use.
    (home / "python/DLLs/_wmi.pyd").unlink(missing_ok=True)
    forwarder = home / "bcryptprimitives.def"
    forwarder.write_text("EXPORTS\nProcessPrng = advapi32.SystemFunction036\n")
    library = home / "python/bcryptprimitives.dll"
    _call("ld", "-m", "i386pep", "--shared", "-e", "0", forwarder, "-o", library)
    # wine's own TEMP is shorter than any on Windows.
    temporary = home / "Users/A User With A Long Name/AppData/Local/Temp"
    temporary.mkdir(parents=True, exist_ok=True)
    settings = {
        "WINEPREFIX": str(home / "prefix"),
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": "mscoree,mshtml,winedbg.exe=;ucrtbase=n,b",
        "WINEPATH": f"Z:{home}/python/Library/bin",
        "NUMBA_CACHE_DIR": f"Z:{home}/kernels",
        "PYTHONPATH": f"Z:{ROOT}",
        "TMPDIR": str(temporary),
    }
    if not (home / "prefix/user.reg").exists():
        Machine(home, ["sh", "-c"], settings).run("wine winecfg -v win10 && wineserver --wait")
    return Machine(home, ["wine", home / "python/python.exe"], settings)


def arm():
    """Python for 64-bit ARM Linux, under qemu. Its kernels are compiled as on Apple silicon."""
    _need_debian("qemu-user-static", "libc6-arm64-cross")
    home = _python_from_conda("arm", "linux-aarch64")
    target = f"--target={home}/python/lib/python3.11/site-packages"
    _install(target, "--python-version=3.11", "--python-platform=aarch64-manylinux_2_28")
    qemu = ["qemu-aarch64-static", "-L", "/usr/aarch64-linux-gnu", "-cpu", "max,pauth=off,sve=off"]
    # qemu shows LLVM the host's processor. On macOS, LLVM names no features either.
    settings = {"NUMBA_CPU_NAME": "apple-m1", "NUMBA_CPU_FEATURES": "", "PYTHONPATH": str(ROOT)}
    return Machine(home, [*qemu, home / "python/bin/python3.11"], settings)


def versions(resolution, python):
    """This system, with that Python and the dependencies as uv resolves them."""
    home = _python_from_conda(resolution, "linux-64", python)
    interpreter = home / "python/bin/python"
    _install(f"--python={interpreter}", f"--resolution={resolution}", "--upgrade")
    return Machine(home, [interpreter], {"PYTHONPATH": str(ROOT)})


def _python_from_conda(name, platform, version="3.11"):
    home = FOLDER / name
    if not (home / "made").exists():
        if not shutil.which("micromamba"):
            pytest.exit("first install micromamba, which fetches other systems' Pythons")
        place = f"--prefix={home}/python", f"--platform={platform}", "--channel=conda-forge"
        _call("micromamba", "create", "--yes", "--quiet", "--no-pyc", *place, f"python={version}")
        (home / "made").touch()
    return home


def _install(*options):
    needs = "--requirements", ROOT / "pyproject.toml", *_TEST_TOOLS
    _call(sys.executable, "-m", "uv", "pip", "install", "-q", "--no-build", *options, *needs)


def _need_debian(*packages):
    packages = (*packages, "iproute2")
    if subprocess.run(["dpkg", "--status", *packages], capture_output=True).returncode:
        _call("apt-get", "update", "-qq")
        _call("apt-get", "install", "-y", "-qq", "--no-install-recommends", *packages)


def _call(*command):
    subprocess.run(command, check=True)
