"""Counts what each memory pass achieves beside LLVM's own, on the same input."""

import re
from argparse import Namespace
from collections.abc import Callable

from tools import reprint, run

# Plain redundancy is gone before the pass under test runs, so that it gets no credit for that.
PREPARED = "function(sroa,instcombine<no-verify-fixpoint>,simplifycfg,gvn<no-pre;no-load-pre>,dce)"


def computations(text: str) -> int:
    return sum(
        not re.search(r"getelementptr|= phi |^  br ", line) for line in re.findall(r"^  [%a-z].*", text, re.MULTILINE)
    )


def accesses(text: str) -> int:
    return len(re.findall(r"= load |^  store |call .*@llvm\.(?:mem|masked)", text, re.MULTILINE))


def narrow_indices(text: str) -> int:
    """Address indices that are still the sign extension of narrow arithmetic."""
    count = 0
    for body in text.split("\ndefine ")[1:]:
        defined = dict(re.findall(r"^  (%\S+) = (.*)", body, re.MULTILINE))
        addresses = " ".join(line for line in defined.values() if line.startswith("getelementptr"))
        for index in set(re.findall(r"i64 (%[\w.]+)", addresses)):
            extended = re.match(r"sext i\d+ (%\S+) to i64", defined.get(index, ""))
            count += bool(extended and re.match("add|sub|mul|shl", defined.get(extended[1], "")))
    return count


def removed(
    args: Namespace,
    ours: str,
    theirs: str,
    counts: list[Callable[[str], int]],
    flavour: str = "x86_64",
    prepare: str = PREPARED,
) -> list[tuple[int, int]]:
    """For each count, how far our pass and LLVM's lower it over all programs."""
    totals = [(0, 0)] * len(counts)
    source, module = args.scratch / "prepared.ll", args.scratch / "out.ll"
    for program in args.programs:
        before = reprint(program.module(flavour), prepare)
        source.write_text(before)
        run(args.tool, f"--passes={ours}", source, "-o", module)
        we, llvm = reprint(module, "dce"), reprint(source, theirs)
        gains = [(count(before) - count(we), count(before) - count(llvm)) for count in counts]
        totals = [(a + c, b + d) for (a, b), (c, d) in zip(totals, gains)]
        print(f"{program.name:8}", *(f"{a} (LLVM {b})" for a, b in gains))
    return totals


def hoist(args: Namespace) -> tuple[bool, str]:
    """Instructions that gvn-hoist removes."""
    [(we, llvm)] = removed(args, "gvn-hoist", "gvn-hoist,dce", [computations])
    return we >= 1.5 * llvm, f"gvn-hoist removes {we} instructions, LLVM's {llvm}: {we / llvm:.2f}x (goal 1.5x)"


def merge(args: Namespace) -> tuple[bool, str]:
    """Memory accesses that load-store-merge removes."""
    [(we, llvm)] = removed(args, "load-store-merge", "load-store-vectorizer,dce", [accesses])
    return we >= 1.35 * llvm, f"load-store-merge removes {we} accesses, LLVM's {llvm}: {we / llvm:.2f}x (goal 1.35x)"


def promote(args: Namespace) -> tuple[bool, str]:
    """Indices that address-type-promotion widens, and extensions that it removes, on AArch64."""
    theirs = "require<profile-summary>,function(codegenprepare,dce)"
    counts = [narrow_indices, lambda text: text.count("= sext ")]
    prepare = "function(sroa,early-cse<memssa>,simplifycfg,dce)"
    (wide, wide_llvm), (gone, gone_llvm) = removed(args, "address-type-promotion", theirs, counts, "aarch64", prepare)
    figure = f"widens {wide} indices (LLVM {wide_llvm}) and removes {gone} sexts (LLVM {gone_llvm}); goal at least LLVM's in both"
    return wide >= wide_llvm and gone >= gone_llvm, figure
