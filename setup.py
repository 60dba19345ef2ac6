"""Builds the Go program into the Python client's wheel, from which it is installed as the command ccaflow.

GOOS and GOARCH choose another platform, and GO another go command.
"""

import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

from setuptools import Command, setup
from setuptools.command.bdist_wheel import bdist_wheel

PROGRAM = "runner/cmd/ccaflow"

# The program is linked statically, so it runs with any C library.
PLATFORMS = {
    "linux/amd64": "manylinux2014_x86_64.musllinux_1_1_x86_64",
    "linux/arm64": "manylinux2014_aarch64.musllinux_1_1_aarch64",
    "darwin/amd64": "macosx_12_0_x86_64",
    "darwin/arm64": "macosx_12_0_arm64",
    "windows/amd64": "win_amd64",
}


def go(*arguments: str) -> str:
    command = shutil.which(os.environ.get("GO", "go"))
    if not command:
        raise SystemExit("Installing ccaflow from its source needs Go (https://go.dev/dl). Its wheels need none.")
    return subprocess.check_output([command, *arguments], env=os.environ | {"CGO_ENABLED": "0"}, text=True)


def version() -> str:
    declared = re.findall(r'const version = "(.+)"', Path(PROGRAM, "version.go").read_text())
    return str(declared[0]).replace("-dev", ".dev0")


class BuildProgram(Command):  # type: ignore[misc]
    """Takes the place of the step that copies scripts."""

    def initialize_options(self) -> None:
        self.build_dir = ""

    def finalize_options(self) -> None:
        self.build_dir = self.get_finalized_command("build").build_scripts

    def get_source_files(self) -> list[str]:
        return []

    def run(self) -> None:
        shutil.rmtree(self.build_dir, ignore_errors=True)
        # These are the Makefile's flags, so the two builds are the same program, and share a cache.
        go("build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", f"{self.build_dir}/", f"./{PROGRAM}")


class PlatformWheel(bdist_wheel):  # type: ignore[misc]
    """Suits any Python, but only one platform."""

    def get_tag(self) -> tuple[str, str, str]:
        target = "/".join(go("env", "GOOS", "GOARCH").split())
        return "py3", "none", PLATFORMS.get(target, re.sub(r"[-.]", "_", sysconfig.get_platform()))


setup(version=version(), scripts=[PROGRAM], cmdclass={"build_scripts": BuildProgram, "bdist_wheel": PlatformWheel})
