#!/usr/bin/env python3
"""Times the selector's own costs and its picks, for SpMV in f64, and prints a table in Markdown.

Each pick is from a model that has not seen the matrix's family, or from the rule if that model
fails its evaluation. The models are trained into OUT unless they are there already, so a machine
without a GPU can make them beforehand.
"""

import argparse
import hashlib
import json
import lzma
import os
import subprocess
import sys
from pathlib import Path
from statistics import geometric_mean, median

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT), str(ROOT / "scripts/lib")]

from kept import LARGE, RESULTS, markdown  # noqa: E402

from tuner.training.samples import Json, families  # noqa: E402

BUILD = Path(os.environ.get("SPARSETUNE_BUILD") or ROOT / "build")
FOLDS = 10


def output_of(program: str, *arguments: object, excuse: str | None = None) -> str:
    """A failure ends the script, unless the output has the excuse."""
    try:
        command = [str(BUILD / program), *map(str, arguments)]
        return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    except subprocess.CalledProcessError as error:
        if excuse is not None and excuse in error.stdout:
            return str(error.stdout)
        raise SystemExit(error.returncode) from None  # it has said why
    except OSError as error:
        raise SystemExit(
            f"{error}; build with CUDA, or run a bundle's run-tests --unpack"
        ) from None


def folds(known: list[Json], sources: list[str]) -> list[tuple[list[Json], list[str]]]:
    """Shares of the sources, each with the known matrices that are of none of their families."""
    found = families([*known, *({"source": source, "group": ""} for source in sources)])
    of_known, of_sources = found[: len(known)], found[len(known) :]
    names = sorted(set(of_sources))
    return [
        (
            [m for m, family in zip(known, of_known, strict=True) if family not in unseen],
            [s for s, family in zip(sources, of_sources, strict=True) if family in unseen],
        )
        for unseen in (names[at::FOLDS] for at in range(min(FOLDS, len(names))))
    ]


def train(sources: list[str], out: Path) -> list[object]:
    """Gives the arguments of selector_picks. A profile is named for the table that it is from."""
    table = json.loads(lzma.decompress((RESULTS / "h100-medians.json.xz").read_bytes()))
    (group,) = (group for group in table["groups"] if group["precision"] == "f64")
    arguments: list[object] = []
    out.mkdir(parents=True, exist_ok=True)
    for seen, unseen in folds(group["matrices"], sources):
        text = json.dumps(table | {"groups": [group | {"matrices": seen}]}).encode()
        profile = out / f"{hashlib.sha256(text).hexdigest()[:16]}.json"
        evaluation = profile.with_suffix(".txt")
        if not evaluation.exists():
            medians = profile.with_suffix(".medians")
            medians.write_bytes(text)
            tune = ("sparsetune", "tune", "--medians", medians, "--out", profile)
            evaluation.write_text(output_of(*tune, excuse="held out by family"), encoding="utf-8")
            medians.unlink()
        arguments += ["--profile", profile] if profile.exists() else ["--rule"]
        arguments += unseen
    return arguments


def records(text: str, kind: str) -> list[list[str]]:
    """What follows the matrix and the kind, in the lines of that kind."""
    lines = (line.split("\t") for line in text.splitlines())
    return [fields[2:] for fields in lines if fields[1] == kind]


def costs_rows(text: str) -> list[tuple[str, str]]:
    decide, host, update, look, default_update, constant = (
        [(float(us), float(against)) for _, us, against in records(text, kind)]
        for kind in ("decide", "host", "update", "look", "default update", "constant")
    )
    deciding = [us for us, _ in decide]
    ours, theirs = map(median, zip(*host, strict=True))
    slower = sum(us >= against for us, against in host)
    plain, looking, compressing, kept = (
        max(ours / against for ours, against in pairs)
        for pairs in (update, look, default_update, constant)
    )
    return [
        ("Deciding", f"Typically {median(deciding):.0f} us, and at most {max(deciding):.0f} us."),
        ("The host's time", f"Typically {ours:.1f} us against {theirs:.1f}; no less on {slower}."),
        ("Looking at the values", f"At most {looking:.1f} default cuSPARSE products."),
        ("Updating plain values", f"At most {plain:.1f} default cuSPARSE products."),
        ("Updating a default plan", f"At most {compressing:.1f} default cuSPARSE products."),
        ("A constant plan's bytes", f"At most {kept:.0%} of CSR's."),
    ]


def picks_row(text: str, effort: str) -> tuple[str, str]:
    picks = records(text, effort)
    shares = [float(best_us) / float(us) for _, _, us, _, best_us, _ in picks]
    plan_ms = median(float(pick[-1]) for pick in picks) / 1e3
    sources = " or ".join(sorted({pick[0] for pick in picks}))
    return (
        f"The pick of `SPT_EFFORT_{effort.upper()}` ({sources}; {len(picks)} matrices)",
        f"{geometric_mean(shares):.1%} of the best variant's speed, and {min(shares):.0%} at "
        f"worst. A plan typically takes {plan_ms:.1f} ms.",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("matrices", type=Path, help="a folder of .mtx files, timed beside @large")
    parser.add_argument("out", type=Path, help="a folder for the models, costs.tsv and picks.tsv")
    parser.add_argument("--train-only", action="store_true", help="stop once the models are there")
    given = parser.parse_args()
    files = sorted(given.matrices.resolve().rglob("[!.]*.mtx*"))
    if not files:
        parser.error(f"{given.matrices} is no folder with .mtx files")
    sources = [*(f"gen:{name}" for name in LARGE), *map(str, files)]
    arguments = train(sources, given.out)
    if given.train_only:
        return
    costs = output_of("benchmarks/selector_costs", "@applications", *sources)
    (given.out / "costs.tsv").write_text(costs, encoding="utf-8")
    picks = output_of("benchmarks/selector_picks", *arguments)
    (given.out / "picks.tsv").write_text(picks, encoding="utf-8")
    rows = [*costs_rows(costs), picks_row(picks, "predict"), picks_row(picks, "measure")]
    print(markdown("What|Cost or result", rows), end="")


if __name__ == "__main__":
    main()
