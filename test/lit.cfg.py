"""Runs the .mlir, .ptx and .test files: `.env/bin/lit -sv test/FOLDER`."""

import atexit
import os
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import lit.formats

config: Any = globals()["config"]
lit_config: Any = globals()["lit_config"]

source = Path(__file__).resolve().parent.parent
build = Path(lit_config.params.get("build", source / "build"))
env = source / ".env"

config.name = "WIS"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".mlir", ".ptx", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(source / "test")
config.test_exec_root = str(build / "test/lit")

# A run has a server, a cache and settings of its own, and leaves the user's alone.
scratch = Path(tempfile.mkdtemp(prefix="wis-lit-"))
tools = [build / "bin", build / "test/bin", env / "libexec/llvm", env / "bin"]
config.environment.update(
    PATH=os.pathsep.join([*map(str, tools), os.environ["PATH"]]),
    WIS_STATE=str(scratch / "state"),
    XDG_CACHE_HOME=str(scratch / "cache"),
    XDG_CONFIG_HOME=str(scratch / "config"),
    NVCC_CCBIN=str(env / "bin/x86_64-conda-linux-gnu-g++"),
)
config.substitutions += [
    ("%{build}", shlex.quote(str(build))),
    ("%{source}", shlex.quote(str(source))),
]


@atexit.register
def clean_up() -> None:
    if (scratch / "state").exists():
        stop = [str(build / "bin/wis"), "stop"]
        subprocess.run(stop, env=config.environment, capture_output=True, check=False)
    shutil.rmtree(scratch)
