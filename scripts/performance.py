#!/usr/bin/env python3
"""Keeps the run behind docs/performance.md as text, and rebuilds that page's tables from it.

Usage: scripts/performance.py keep DATABASE...       puts their sets in results/published/h100/
       scripts/performance.py keep-cpu DATABASE...   the same for results/published/cpu/
       scripts/performance.py tables                 rewrites the tables in docs/performance.md
"""

import re
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent / "lib"))

from keeping import Extract, RefusalError, check_gpu, keep
from kept import (
    LARGE,
    LOOP,
    OVER_DEFAULT,
    RESULTS,
    Row,
    markdown,
    mean,
    read,
    worst,
)
from operations import OPERATIONS
from plans import (
    CPU_ARGUMENTS,
    CPU_PLANS,
    GPU_PLANS,
    PLAN,
    cpu_arguments_table,
    cpu_tables,
    gpu_tables,
)

KEPT = RESULTS / "h100"
PAGE = RESULTS.parents[1] / "docs/performance.md"
SETS = (("`@large`", "large"), ("`@standard`", "standard"), ("Real matrices", "real"))

SPEEDUPS = """
WITH vendor AS (
    SELECT run, matrix, precision, min(warm_us) AS warm_us, min(stream_us) AS stream_us,
           min(cold_us) AS cold_us
    FROM timings WHERE is_vendor GROUP BY run, matrix, precision
)
SELECT s.label, s.precision, s.matrix, s.nnz, own_variant, vendor_best_variant,
       own_loop_us, vendor_best_loop_us, vendor_default_loop_us, own_us, own_stream_us, own_cold_us,
       min(vendor_best_us, vendor.warm_us) AS vendor_warm_us,
       min(vendor_best_stream_us, vendor.stream_us) AS vendor_stream_us,
       min(vendor_best_cold_us, vendor.cold_us) AS vendor_cold_us,
       auto.loop_us AS auto_loop_us, floor_bytes / read_gbps / 1e3 AS floor_us
FROM speedups s JOIN vendor USING (run, matrix, precision) JOIN runs USING (run)
LEFT JOIN confirmations auto
  ON (auto.run, auto.matrix, auto.precision, auto.kernel) = (s.run, s.matrix, s.precision, 'auto')
WHERE s.label IN ('real', 'standard', 'complex')
ORDER BY s.label, s.precision, s.nnz DESC
"""

CONVERSIONS = """
SELECT kernel, precision, matrix, max(convert_us / vendor_default_loop_us) AS products
FROM timings JOIN speedups s USING (run, matrix, precision)
WHERE s.label = 'standard' AND status = 'ok' AND NOT is_vendor AND kernel != 'auto'
GROUP BY kernel, precision, matrix
"""

GPU_EXTRACTS = {
    KEPT / "speedups.csv": Extract(SPEEDUPS, ("label", "precision")),
    KEPT / "conversions.csv": Extract(CONVERSIONS, ("kernel", "precision")),
    KEPT / "plans.csv": GPU_PLANS,
} | {KEPT / f"{name}.csv": extract for name, (extract, _) in OPERATIONS.items()}
CPU_KEPT = RESULTS / "cpu/speedups.csv"
CPU_ARGUMENTS_KEPT = RESULTS / "cpu/arguments.csv"
CPU_EXTRACTS = {CPU_KEPT: CPU_PLANS, CPU_ARGUMENTS_KEPT: CPU_ARGUMENTS}


def kept(name: str) -> list[Row]:
    return read(KEPT / f"{name}.csv")


def members(rows: list[Row], name: str, precision: str) -> list[Row]:
    labels = ("standard", "complex") if name == "large" else (name,)
    return [
        row
        for row in rows
        if row["label"] in labels
        and row["precision"] == precision
        and (name != "large" or row["matrix"] in LARGE)
    ]


def summary(rows: list[Row]) -> str:
    lines = []
    for title, name in SETS:
        for precision in ("f64", "f32", "c64", "c128"):
            if not (chosen := members(rows, name, precision)):
                continue
            lines.append(
                [
                    f"{title} ({len(chosen)})",
                    precision,
                    f"**{mean(chosen, *PLAN):.2f}**",
                    worst(chosen, "matrix", *PLAN),
                    f"{mean(chosen, *LOOP):.2f}",
                    f"{mean(chosen, *OVER_DEFAULT):.2f}",
                    f"{mean(chosen, 'vendor_warm_us'):.2f}",
                    f"{mean(chosen, 'vendor_stream_us', 'own_stream_us'):.2f}",
                    f"{mean(chosen, 'vendor_cold_us', 'own_cold_us'):.2f}",
                    f"{mean(chosen, 'floor_us', 'own_loop_us'):.0%}",
                ]
            )
    heads = "Set (matrices)|Type|Default plan|Worst|Our best|Over default|"
    heads += "Warm|Stream|Cold|Of the floor"
    return markdown(heads, lines)


def conversions(rows: list[Row]) -> str:
    most: dict[str, dict[str, float]] = {"f64": {}, "f32": {}}
    for row in rows:
        if row["matrix"] in LARGE:
            costs = most[row["precision"]]
            costs[row["kernel"]] = max(costs.get(row["kernel"], 0), float(row["products"]))
    lines = [
        [f"`{kernel}`", f"{cost:.1f}", f"{most['f32'][kernel]:.1f}"]
        for kernel, cost in sorted(most["f64"].items(), key=lambda item: item[1])
    ]
    return markdown("Kernel|f64|f32", lines)


def page_with_tables() -> str:
    tables = {
        "summary": summary(kept("speedups")),
        "conversions": conversions(kept("conversions")),
        **{name: table(kept(name)) for name, (_, table) in OPERATIONS.items()},
        **gpu_tables(kept("plans")),
        **cpu_tables(read(CPU_KEPT)),
        "cpu_arguments": cpu_arguments_table(read(CPU_ARGUMENTS_KEPT)),
    }
    return re.sub(
        r"(<!-- table: (\w+) -->\n)(?:\|.*\n)*",
        lambda found: found[1] + tables[found[2]],
        PAGE.read_text(encoding="utf-8"),
    )


def main(arguments: list[str]) -> int:
    databases = [Path(path) for path in arguments[1:]]
    match arguments:
        case ["keep", _, *_]:
            check_gpu(databases, "H100")
            print(*keep(databases, GPU_EXTRACTS), sep="\n")
        case ["keep-cpu", _, *_]:
            print(*keep(databases, CPU_EXTRACTS), sep="\n")
        case ["tables"]:
            PAGE.write_text(page_with_tables(), encoding="utf-8")
        case _:
            print(__doc__, file=sys.stderr)
            return 2
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except RefusalError as error:
        print(f"performance.py: {error}", file=sys.stderr)
        sys.exit(2)
