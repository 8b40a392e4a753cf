"""Gets C libraries, and builds programs against them."""
import os
import platform
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path


class Unavailable(Exception):
    """This host has no way to get the library."""


def output_of(*command: object, cwd: Path | None = None) -> str:
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, cwd=cwd)
    if done.returncode != 0:
        raise RuntimeError(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


@dataclass
class Library:
    compiler: list[str]
    dynamic_flags: list[str]
    shared_object: Path
    linker: Path


def installed_glibc() -> Library:
    libc = Path(output_of("gcc", "-print-file-name=libc.so.6").strip())
    return Library(["gcc"], ["-ldl"], libc, Path("/lib64/ld-linux-x86-64.so.2"))


def installed_musl() -> Library:
    linker = Path("/lib/ld-musl-x86_64.so.1")
    return Library(["musl-gcc"], [], linker, linker)


def glibc_in(root: Path) -> Library:
    libc = next(root.rglob("libc.so.6")).resolve()
    linker = libc.with_name("ld-linux-x86-64.so.2")
    objects = next(root.rglob("crt1.o")).parent
    # The kernel's headers are the host's.
    return Library(["gcc", f"--sysroot={root}", f"-B{objects}", f"-L{objects}", f"-L{libc.parent}",
                    "-idirafter", "/usr/include", "-idirafter", "/usr/include/x86_64-linux-gnu"],
                   [str(libc.with_name("libdl.so.2")), f"-Wl,--dynamic-linker={linker},-rpath,{libc.parent}"],
                   libc, linker)


def unpack_debian(suite: str, root: Path) -> None:
    """Asks the mirror that apt has for this system, with lists of its own so that the system's stay as they are."""
    release = platform.freedesktop_os_release()
    if release["ID"] != "debian":
        raise Unavailable("the host is not Debian")
    mirrors = output_of("apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)",
                        f"Release: {release['VERSION_CODENAME']}", "Identifier: Packages", "Component: main").split()
    apt = root / "apt"
    (apt / "lists/partial").mkdir(parents=True)
    (apt / "sources.list").write_text("deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg target=Packages "
                                      f"arch=amd64] {mirrors[0]} {suite} main\n")
    client = ["apt-get", "-qq", f"-oDir::Etc::SourceList={apt}/sources.list", f"-oDir::Etc::SourceParts={os.devnull}",
              f"-oDir::State::Lists={apt}/lists", f"-oDir::State::Status={os.devnull}", f"-oDir::Cache={apt}"]
    output_of(*client, "--error-on=any", "update")
    output_of(*client, "download", "libc6", "libc6-dev", cwd=apt)
    for package in apt.glob("*.deb"):
        output_of("dpkg-deb", "--extract", package, root)
    shutil.rmtree(apt)
    for link in [path for path in root.rglob("*") if path.is_symlink() and path.readlink().is_absolute()]:
        target = root / link.readlink().relative_to("/")
        link.unlink()
        link.symlink_to(target)
    for name in ("lib", "lib64"):
        if not (root / name).exists():
            (root / name).symlink_to(f"usr/{name}")


def unpack_conda(version: str, root: Path) -> None:
    if shutil.which("micromamba") is None:
        raise Unavailable("micromamba is not installed")
    output_of("micromamba", "create", "-q", "-y", "-r", root / "mamba", "-p", root / "env", "-c", "conda-forge",
              "sysroot_linux-64" + ("" if version == "newest" else f"={version}"))
    shutil.rmtree(root / "mamba")


def find_library(name: str, cache: Path) -> Library:
    if name in ("glibc", "musl"):
        return installed_glibc() if name == "glibc" else installed_musl()
    source, _, version = name.partition(":")
    if source not in ("debian", "conda") or not version.replace(".", "").isalnum():
        raise ValueError(f"{name} is not glibc, musl, debian:SUITE or conda:VERSION")
    root = cache / f"{source}-{version}"
    if not (root / "finished").exists():
        shutil.rmtree(root, ignore_errors=True)
        (unpack_debian if source == "debian" else unpack_conda)(version, root)
        (root / "finished").touch()
    return glibc_in(root if source == "debian" else root / "env/x86_64-conda-linux-gnu/sysroot")
