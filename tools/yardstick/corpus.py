"""Builds the corpus: each real program as one module of unoptimised LLVM 22 IR."""

import json
import os
import shutil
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
SUFFIXES = {"c": "c", "c++": "cpp", "rust": "rs"}

# The whole program with std in one module, and no pass run on it.
RUSTC = [
    "env",
    "CARGO_PROFILE_RELEASE_LTO=fat",
    "CARGO_PROFILE_RELEASE_CODEGEN_UNITS=1",
    "RUSTFLAGS=-Cno-prepopulate-passes",
]


def write_manifest(folder: Path, dependencies: list[str]) -> Path:
    manifest = folder / "Cargo.toml"
    lines = [
        "[package]",
        'name = "program"',
        'edition = "2024"',
        "[[bin]]",
        'name = "program"',
        'path = "main.rs"',
        "[dependencies]",
    ]
    manifest.write_text("\n".join([*lines, *dependencies]))
    return manifest


def crate_folder(crate: str) -> Path:
    name, version = crate.split("@")
    with tempfile.TemporaryDirectory() as folder:
        manifest = write_manifest(Path(folder), [f'{name} = "={version}"'])
        metadata = run("cargo", "metadata", "--format-version=1", "--manifest-path", manifest).stdout
    return next(Path(p["manifest_path"]).parent for p in json.loads(metadata)["packages"] if p["name"] == name)


@dataclass
class Program:
    name: str
    folder: Path
    spec: dict[str, Any]

    @property
    def language(self) -> str:
        return str(self.spec.get("language", "c"))

    @property
    def workload(self) -> Path:
        return self.folder / f"{self.name}.{SUFFIXES[self.language]}"

    @property
    def flavours(self) -> list[str]:
        """Only C has a standard library for AArch64 here."""
        return list(FLAVOURS) if self.language == "c" else ["x86_64", "debug"]

    def module(self, flavour: str = "x86_64") -> Path:
        """The program's IR, built on first use."""
        module = CACHE / flavour / f"{self.name}.ll"
        if not module.exists():
            module.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=module.parent) as folder:
                build = self.through_rustc if self.language == "rust" else self.through_clang
                build(Path(folder), flavour).rename(module)
        return module

    def units(self) -> list[Path]:
        """Each source file of a C or C++ program as a module of its own, in text, built on first use."""
        units = CACHE / "units" / self.name
        if not units.exists():
            units.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=units.parent) as folder:
                built = Path(folder, self.name)
                built.mkdir()
                self.compile_units(built, "x86_64", as_text=True)
                built.rename(units)
        return sorted(units.glob("*.ll"))

    def through_clang(self, folder: Path, flavour: str) -> Path:
        run("llvm-link-22", "-S", *self.compile_units(folder, flavour, as_text=False), "-o", folder / "linked.ll")
        return folder / "linked.ll"

    def compile_units(self, folder: Path, flavour: str, as_text: bool) -> list[Path]:
        root = crate_folder(self.spec["crate"])
        sources = sorted(
            path
            for pattern in self.spec["sources"]
            for path in root.glob(pattern)
            if path.name not in self.spec.get("exclude", [])
        )
        flags = [*FLAVOURS[flavour], f"-I{PROGRAMS}", *(["-std=c++20"] if self.language == "c++" else [])]
        flags += [f"-I{root / include}" for include in self.spec["include"]]
        flags += [f"-D{macro}" for macro in self.spec.get("define", [])]
        flags += ["-S"] if as_text else []
        units = [folder / f"{i:03}.{'ll' if as_text else 'bc'}" for i in range(len(sources) + 1)]
        for source, unit in zip([*sources, self.workload], units):
            run(*FRONT_END, *flags, source, "-o", unit)
        return units

    def through_rustc(self, folder: Path, flavour: str) -> Path:
        shutil.copyfile(self.workload, folder / "main.rs")
        shutil.copyfile(PROGRAMS / "workload.rs", folder / "workload.rs")
        manifest = write_manifest(folder, self.spec["dependencies"])
        debug = f"CARGO_PROFILE_RELEASE_DEBUG={str(flavour == 'debug').lower()}"
        build = ["cargo", "rustc", "--release", "--manifest-path", manifest, "--target-dir", folder / "target"]
        run(*RUSTC, debug, *build, "--", "--emit=llvm-ir")
        [module] = folder.glob("target/release/deps/program-*.ll")
        # All of std arrives, with debug information. Keep what a front end would emit.
        run(
            "opt-22", "-S", "-passes=globaldce", *([] if flavour == "debug" else ["-strip-debug"]), module, "-o", module
        )
        return module


def programs(folder: Path = PROGRAMS) -> list[Program]:
    specs = tomllib.loads((folder / "programs.toml").read_text())
    return [Program(name, folder, spec) for name, spec in specs.items()]
