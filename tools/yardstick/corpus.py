"""Builds the corpus: each real program as one module of unoptimised LLVM 22 IR."""

import json
import os
import tempfile
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tools import run

PROGRAMS = Path(__file__).resolve().parent / "programs"
CACHE = Path(os.environ.get("SWPP_CORPUS_CACHE", Path.home() / ".cache" / "swpp-corpus"))

# What a front end hands its middle end: -O2 attributes and metadata, no optimisation yet.
FRONT_END = ["clang-22", "-O2", "-DNDEBUG", "-w", "-Xclang", "-disable-llvm-passes", "-emit-llvm", "-c"]
FLAVOURS = {"x86_64": [], "debug": ["-g"], "aarch64": ["--target=aarch64-linux-gnu"]}


def crate_folder(crate: str) -> Path:
    name, version = crate.split("@")
    with tempfile.TemporaryDirectory() as folder:
        manifest = Path(folder, "Cargo.toml")
        manifest.write_text(
            f'[package]\nname = "sources"\nedition = "2021"\n[lib]\npath = "lib.rs"\n[dependencies]\n{name} = "={version}"\n'
        )
        metadata = run("cargo", "metadata", "--format-version=1", "--manifest-path", manifest).stdout
    return next(Path(p["manifest_path"]).parent for p in json.loads(metadata)["packages"] if p["name"] == name)


@dataclass
class Program:
    name: str
    workload: Path
    spec: dict[str, Any]

    def module(self, flavour: str = "x86_64") -> Path:
        """The program's IR, built on first use."""
        module = CACHE / flavour / f"{self.name}.ll"
        if module.exists():
            return module
        root = crate_folder(self.spec["crate"])
        sources = sorted(
            path
            for pattern in self.spec["sources"]
            for path in root.glob(pattern)
            if path.name not in self.spec.get("exclude", [])
        )
        flags = [*FLAVOURS[flavour], f"-I{PROGRAMS}"]
        flags += [f"-I{root / folder}" for folder in self.spec["include"]]
        flags += [f"-D{macro}" for macro in self.spec.get("define", [])]
        module.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=module.parent) as folder:
            units = [Path(folder, f"{i}.bc") for i in range(len(sources) + 1)]
            for source, unit in zip([*sources, self.workload], units):
                run(*FRONT_END, *flags, source, "-o", unit)
            run("llvm-link-22", "-S", *units, "-o", Path(folder, "linked.ll"))
            Path(folder, "linked.ll").rename(module)
        return module


def programs(folder: Path = PROGRAMS) -> list[Program]:
    specs = tomllib.loads((folder / "programs.toml").read_text())
    return [Program(name, folder / f"{name}.c", spec) for name, spec in specs.items()]
