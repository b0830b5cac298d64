"""Each command under strace, in a network namespace that has only loopback: where it calls, and what it writes."""

import ipaddress
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from clips import scenery
from PIL import Image

ISOLATED = ["unshare", "--net", *(["--map-root-user"] if os.name == "posix" and os.geteuid() else [])]
CALLS = "connect,sendto,sendmsg,sendmmsg,bind,open,openat,creat,mkdir,mkdirat,rename,renameat,renameat2,link,linkat"
BROWSE = """
import os, re, threading, urllib.request
from indexer.search import serve
def browse(address):
    page = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
    for link in re.findall(r"/(?:crop|frame|clip)/[\\w/?=.-]+", page(address + "?q=harbour").read().decode())[:3]:
        print(page(address + link[1:]).status, flush=True)
    os._exit(0)
serve(port=0, ready=lambda address: threading.Thread(target=browse, args=[address]).start())
"""
COMMANDS = {
    "run": "-m indexer run --archive archive",
    "ocr": "-m indexer ocr --all --ocr tesseract",
    "search": "-m indexer search harbour",
    "status": "-m indexer status",
    "export": "-m indexer export --output out/lines.csv",
    "read": "-m indexer read archive/a.mp4 --cluster inline",
    "look": "-m indexer look archive/a.mp4 --at 0.5 --output out/a.png",
    "train": "-m indexer train --output out/a.npz --backgrounds pictures --scenes 30 --localizer edges",
    "serve": "-c",
}


def can_trace():
    programs = all(map(shutil.which, ["unshare", "strace", "ip", "tesseract"]))
    return programs and not subprocess.run([*ISOLATED, "strace", "true"], capture_output=True).returncode


@pytest.mark.skipif(not can_trace(), reason="needs strace, ip, Tesseract and network namespaces")
def test_no_command_calls_out_or_writes_outside_its_folders(tmp_path, add):
    add("a.mp4")
    for name in ("home", "tmp", "pictures", "out"):
        (tmp_path / name).mkdir()
    for seed in range(6):
        Image.fromarray(scenery(seed=seed)).save(tmp_path / "pictures" / f"{seed}.png")
    # Nothing is inherited: the product has to switch off what its libraries would report.
    environment = {"PATH": os.environ["PATH"], "HOME": tmp_path / "home", "TMPDIR": tmp_path / "tmp"}
    allowed = [tmp_path / name for name in ("index", "tmp", "out")] + [Path("/dev")]
    for name, arguments in COMMANDS.items():
        traced = ["strace", "--seccomp-bpf", "-fyqq", "-o", "calls", "-e", f"trace={CALLS}", sys.executable, "-B"]
        traced += arguments.split() + [BROWSE] * (name == "serve")
        program = [*ISOLATED, "sh", "-c", 'ip link set lo up && PYTHONDONTWRITEBYTECODE=1 exec "$@"', "-", *traced]
        done = subprocess.run(program, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, done.stderr
        assert name != "serve" or done.stdout.split() == ["200"] * 3

        calls = (tmp_path / "calls").read_text()
        addresses = re.findall(r'(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"', calls)
        assert [address for address in addresses if not ipaddress.ip_address(address).is_loopback] == [], name
        assert "htons(53)" not in calls, name
        writes = [
            call for call in calls.splitlines() if re.search(r"O_WRONLY|O_RDWR|O_CREAT| (mkdir|rename|link)", call)
        ]
        paths = {
            tmp_path / folder / path
            for call in writes
            for folder, path in re.findall(r'(?:<([^>]*)>, )?"([^"]*)"', call)
        }
        assert [path for path in paths if not any(map(path.is_relative_to, allowed))] == [], name
        assert paths or name != "run"
    assert not any((tmp_path / "home").iterdir())
