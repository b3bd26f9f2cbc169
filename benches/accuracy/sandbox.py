"""Run a bash command in a throwaway copy of the fixture, and report its output and the files that it left.

The sandbox is bubblewrap with no network, its own pid namespace and a read-only /usr.
"""

import bz2
import gzip
import hashlib
import lzma
import os
import stat
import subprocess
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BufferedIOBase
from pathlib import Path, PurePosixPath
from typing import IO

PROJECT = "home/dev/shop"
TIMEOUT_S = 15
MAX_OUTPUT = 1 << 20
MAX_FILE_KIB = 1 << 19
HOST_PATHS = ("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache")
ENVIRONMENT = {
    "PATH": "/opt/bin:/usr/bin:/bin:/usr/sbin:/sbin:/usr/local/bin",
    "HOME": "/home/dev",
    "USER": "dev",
    "SHELL": "/bin/bash",
    "LANG": "C.UTF-8",
    "TZ": "UTC",
    "TERM": "dumb",
    "PAGER": "cat",
    "GIT_EDITOR": "true",
    "OPENSSL_CONF": "/dev/null",
    "PYTHONDONTWRITEBYTECODE": "1",
}
# Root would still own the host's device nodes inside the sandbox, so it hands over to nobody.
OWNER = 65534 if os.geteuid() == 0 else None
DECOMPRESSORS: dict[bytes, Callable[[Path], BufferedIOBase]] = {
    b"\x1f\x8b": gzip.GzipFile,
    b"BZh": bz2.BZ2File,
    b"\xfd7zXZ": lzma.LZMAFile,
}
# What a repository means, leaving out commit ids and times, which differ between equally right commands.
GIT_STATE = """
git symbolic-ref HEAD
for ref in HEAD $(git for-each-ref --format='%(refname)' refs/heads refs/tags refs/remotes); do
  echo "$ref"; git log --format='%T %an %s' "$ref" --
done
git stash list --format=%T; git ls-files --stage; git config --local --list | sort
"""
_git_states: dict[bytes, str] = {}


@dataclass(frozen=True)
class Outcome:
    """What a command did. `files` maps each path to a digest of its type, mode and content."""

    output: str
    errors: str
    files: dict[str, str]
    timed_out: bool
    verified: bool


@contextmanager
def fixture() -> Iterator[Path]:
    """Build the fixture tree, and remove it afterwards."""
    with _scratch() as scratch:
        script = Path(__file__).with_name("fixture.sh").read_text()
        _call(["mkdir", "tree"], cwd=scratch)
        _call([*_bwrap("--bind", str(scratch / "tree"), "/tree"), "bash", "-c", script, "fixture.sh", "/tree"])
        yield scratch / "tree"


def run(tree: Path, command: str, setup: str = "", verify: str = "") -> Outcome:
    """Run `setup`, `command` and `verify` in one shell, in the project folder of a copy of `tree`."""
    with _scratch() as scratch:
        copy, task = scratch / "tree", scratch / "task"
        _call(["cp", "-a", "--sparse=always", str(tree), str(copy)])
        _call(["mkdir", str(task)])
        # The scripts travel as files: as arguments, `pgrep -f` and `pkill -f` would match them.
        for name, text in {"setup": setup, "command": command, "verify": verify}.items():
            (task / name).write_text(text + "\n")
        (task / "main").write_text(
            f"ulimit -f {MAX_FILE_KIB}\n"
            ". /task/setup &>/dev/null\n"
            ". /task/command\n"
            ". /task/verify &>/dev/null && : >/task/verified\n"
        )
        jail = _bwrap(*_mounts(copy), "--bind", str(task), "/task", "--chdir", f"/{PROJECT}")
        output, errors, timed_out = _capture([*jail, "bash", "/task/main"])
        return Outcome(output, errors, _digest(copy), timed_out, os.path.lexists(task / "verified"))


def run_long(script: str, files: dict[str, Path], seconds: int) -> str:
    """Run `script` in an empty home, with the host's `files` at the given paths, and return all that it prints."""
    mounts = [word for inside, file in files.items() for word in ("--ro-bind", str(file.resolve()), inside)]
    jail = _bwrap("--tmpfs", "/tmp", "--tmpfs", ENVIRONMENT["HOME"], "--chdir", ENVIRONMENT["HOME"], *mounts)
    return _capture([*jail, "bash", "-c", f"exec 2>&1\n{script}"], seconds)[0]


@contextmanager
def _scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="sayso-accuracy-") as name:
        if OWNER is not None:
            os.chown(name, OWNER, OWNER)
        yield Path(name)


def _mounts(tree: Path) -> list[str]:
    return [word for top in ("home", "etc", "var", "tmp", "opt") for word in ("--bind", str(tree / top), f"/{top}")]


def _bwrap(*mounts: str) -> list[str]:
    return [
        *("bwrap", "--unshare-all", "--unshare-user", "--die-with-parent", "--new-session"),
        *("--uid", "1000", "--gid", "1000", "--hostname", "devbox"),
        *("--proc", "/proc", "--dev", "/dev", "--tmpfs", "/run"),
        *mounts,
        *(word for path in HOST_PATHS for word in ("--ro-bind-try", path, path)),
    ]


def _call(
    argv: list[str],
    cwd: Path = Path("/"),
    stdout: IO[bytes] | None = None,
    stderr: IO[bytes] | None = None,
    seconds: int = TIMEOUT_S,
) -> None:
    subprocess.run(
        argv,
        check=stdout is None,
        cwd=cwd,
        env=ENVIRONMENT,
        stdin=subprocess.DEVNULL,
        stdout=stdout,
        stderr=stderr,
        timeout=seconds,
        umask=0o022,
        user=OWNER,
        group=OWNER,
        extra_groups=None if OWNER is None else [],
    )


def _capture(argv: list[str], seconds: int = TIMEOUT_S) -> tuple[str, str, bool]:
    """Return the output, the errors and whether time ran out, whatever the exit status."""
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        timed_out = False
        try:
            _call(argv, stdout=stdout, stderr=stderr, seconds=seconds)
        except subprocess.TimeoutExpired:
            timed_out = True
        output, errors = (os.pread(f.fileno(), MAX_OUTPUT, 0).decode(errors="replace") for f in (stdout, stderr))
        return output, errors, timed_out


def _digest(tree: Path) -> dict[str, str]:
    files = {}
    for folder, folders, names in os.walk(tree):
        for name in [*folders, *names]:
            path = Path(folder, name)
            inside = f"/{path.relative_to(tree)}"
            if name.endswith(".git") and name in folders:
                folders.remove(name)
                files[inside] = _git_state(tree, path)
            else:
                files[inside] = _describe(path)
    return files


def _git_state(tree: Path, repository: Path) -> str:
    """Ask git, in the sandbox, unless the same repository files have been seen before."""
    key = hashlib.sha256()
    for path in sorted(repository.rglob("*")):
        name = path.relative_to(repository)
        key.update(bytes(name))
        if name.parts[0] != "objects":
            key.update(_describe(path).encode())
    if key.digest() not in _git_states:
        inside = f"/{repository.relative_to(tree)}"
        jail = _bwrap(*_mounts(tree), "--setenv", "GIT_DIR", inside)
        _git_states[key.digest()] = _capture([*jail, "bash", "-c", GIT_STATE])[0]
    return _git_states[key.digest()]


def _describe(path: Path) -> str:
    try:
        mode = path.lstat().st_mode
        if stat.S_ISLNK(mode):
            return f"link to {os.path.normpath(path.readlink())}"
        return f"{stat.filemode(mode)} {_content(path) if stat.S_ISREG(mode) else ''}"
    except (OSError, EOFError, RuntimeError, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile, zlib.error):
        return "unreadable"


def _content(path: Path) -> str:
    """Archives count by format and by their members' base names and sizes, compressed files by what they hold."""
    with path.open("rb") as file:
        head = file.read(512)
    if head.startswith(b"PK\x03\x04"):
        with zipfile.ZipFile(path) as zipped:
            members = [(PurePosixPath(m.filename).name, m.file_size) for m in zipped.infolist() if not m.is_dir()]
        return f"zip {sorted(members)}"
    magic = next((magic for magic in DECOMPRESSORS if head.startswith(magic)), b"")
    if (magic or head[257:262] == b"ustar") and tarfile.is_tarfile(path):
        with tarfile.open(path) as tarred:
            members = [(PurePosixPath(m.name).name, m.size) for m in tarred if not m.isdir()]
        if members:
            return f"{magic.hex()} tar {sorted(members)}"
    if magic:
        digest = hashlib.sha256()
        with DECOMPRESSORS[magic](path) as stream:
            while block := stream.read(1 << 20):
                digest.update(block)
        return f"{magic.hex()} {digest.hexdigest()}"
    return _hash_sparse(path)


def _hash_sparse(path: Path) -> str:
    """Hash the blocks that are not all zero, so that holes are never read and a filled-in copy hashes alike."""
    size, block_size = path.stat().st_size, 4096
    digest = hashlib.sha256()
    with path.open("rb", buffering=0) as file:
        offset = 0
        while offset < size:
            try:
                offset = file.seek(offset, os.SEEK_DATA) // block_size * block_size
            except OSError:  # only a hole remains
                break
            if block := os.pread(file.fileno(), block_size, offset).rstrip(b"\0"):
                digest.update(b"%d:%b" % (offset, block))
            offset += block_size
    return f"{size} {digest.hexdigest()}"
