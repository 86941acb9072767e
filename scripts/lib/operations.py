"""The published tables of the operations other than plain SpMV."""

from collections.abc import Callable

from keeping import Extract
from kept import LOOP, OVER_DEFAULT, Row, grouped, markdown, mean, ratio, worst

BLOCKS = """
SELECT label, op_args, precision, matrix, nnz, own_variant, vendor_best_variant, own_loop_us,
       vendor_best_loop_us, vendor_default_loop_us, own_us, vendor_best_us
FROM speedups WHERE label IN ('spmm-large', 'spmm-real') AND own_us NOT NULL
ORDER BY op, precision DESC, op_args LIKE '%col', length(op_args), op_args, label, nnz DESC
"""

# A factorisation has no loop time.
TRIANGULAR = """
WITH sides AS (
    SELECT run, label, op, matrix, nnz, is_vendor, convert_us,
           coalesce(c.loop_us, c.warm_us) AS call_us
    FROM confirmations c JOIN timings t USING (run, label, op, matrix, variant)
    WHERE label IN (op || '-real', op || '-applications') AND c.device_kind = 'cuda'
      AND op != 'spgemm' AND (is_vendor OR variant = 'auto')
)
SELECT a.op, a.label, matrix, a.nnz, a.call_us AS own_us, b.call_us AS vendor_best_us,
       a.convert_us AS own_analysis_us, b.convert_us AS vendor_analysis_us
FROM sides a JOIN sides b USING (run, matrix) WHERE b.is_vendor AND NOT a.is_vendor
ORDER BY a.op DESC, a.label DESC, a.nnz DESC
"""

# Calls that cannot be captured in a graph have no warm time but their stream time.
SPGEMM = """
SELECT s.label, s.op_args, s.matrix, s.nnz, s.flops, vendor_best_variant,
       iif(vendor_best_variant LIKE 'cusparse_reuse%', auto.warm_us, auto.stream_us) AS own_us,
       vendor_best_us, auto.stream_us AS own_stream_us, vendor_best_stream_us
FROM speedups s JOIN confirmations auto USING (run, matrix, op_args, precision)
WHERE s.label IN ('spgemm-real', 'spgemm-applications') AND auto.kernel = 'auto'
  AND vendor_best_us NOT NULL
ORDER BY s.op_args DESC, s.label DESC, s.nnz DESC
"""

# SDDMM has no loop time.
GRAPHS = """
SELECT s.op, s.precision, s.matrix, s.op_args, replace(picked.reason, 'picked ', '') AS variant,
       vendor_best_variant, ifnull(auto.loop_us, auto.warm_us) AS own_us,
       ifnull(min(vendor_best_loop_us, vendor_default_loop_us), vendor_best_us) AS vendor_best_us
FROM speedups s JOIN confirmations auto USING (run, matrix, op_args, precision)
JOIN timings picked USING (run, matrix, op_args, precision)
WHERE s.label IN ('graphs-spmm', 'graphs-sddmm') AND auto.kernel = 'auto'
  AND picked.kernel = 'auto' AND s.vendor_best_us NOT NULL
ORDER BY s.op DESC, s.precision DESC, s.nnz DESC, length(s.op_args)
"""

VECTORS = """
SELECT op, precision, CAST(substr(op_args, 8) AS INTEGER) AS length, own_variant, own_us,
       vendor_best_us, gbps, read_gbps
FROM speedups s JOIN runs USING (run) WHERE s.label = 'vectors' AND own_us NOT NULL
ORDER BY length, op, precision
"""

# The newest run of each system that a baseline solves. Ours has no time unless it converged.
SOLVES = """
WITH best AS (
    SELECT run, variant, iterations, min(total_us) AS us FROM solves
    WHERE is_baseline AND outcome = 'converged' GROUP BY run
)
SELECT a.label, a.method, a.matrix, a.preconditioner, a.iterations, a.setup_us,
       iif(a.outcome = 'converged', a.total_us, NULL) AS own_us,
       iif(j.outcome = 'converged', j.total_us, NULL) AS jacobi_us,
       best.variant AS baseline, best.iterations AS baseline_iterations, best.us AS vendor_best_us
FROM solves a JOIN best USING (run) LEFT JOIN solves j ON (j.run, j.variant) = (a.run, 'jacobi')
WHERE a.label IN ('solves-real', 'solves-large') AND a.variant = 'auto'
  AND a.started = (SELECT max(started) FROM solves
                   WHERE (label, method, matrix) = (a.label, a.method, a.matrix))
ORDER BY a.started
"""

ASSEMBLY = """
SELECT s.matrix, t.reason AS tree, own_us, vendor_best_us, s.gbps, read_gbps, own_stream_us,
       vendor_best_stream_us
FROM speedups s JOIN runs USING (run)
JOIN timings t ON (t.run, t.matrix, t.precision, t.variant)
                = (s.run, s.matrix, s.precision, s.own_variant)
WHERE s.label = 'assembly' AND s.precision = 'f64' ORDER BY speedup_over_best DESC
"""


def pairs(text: str) -> dict[str, str]:
    return {key: value for key, _, value in (item.partition("=") for item in text.split(","))}


def blocks(rows: list[Row]) -> str:
    lines = []
    for (arguments, precision, label), some in grouped(
        rows, "op_args", "precision", "label"
    ).items():
        given = pairs(arguments)
        order = "column" if given.get("order") == "col" else "row"
        lines.append(
            [
                f"{given['dense_cols']} columns, {order}-major"
                if "order" in given
                else "Transposed SpMV",
                precision,
                f"{'`@large`' if label == 'spmm-large' else 'Real'} ({len(some)})",
                f"**{mean(some, *LOOP):.2f}**",
                f"{mean(some, *OVER_DEFAULT):.2f}",
                worst(some, "matrix", *LOOP),
                sum(ratio(row, *LOOP) < 1 for row in some),
                f"{mean(some):.2f}",
            ]
        )
    return markdown("Product|Type|Set (matrices)|Over best|Over default|Worst|Losses|Warm", lines)


def triangular(rows: list[Row]) -> str:
    analysis, both = ("vendor_analysis_us", "own_analysis_us"), ("vendor_both_us", "own_both_us")
    lines = []
    for (op, label), some in grouped(rows, "op", "label").items():
        for row in some:
            for total, call, first in zip(
                both, ("vendor_best_us", "own_us"), analysis, strict=True
            ):
                row[total] = str(float(row[call]) + float(row[first]))
        name = "Real" if label.endswith("real") else "`@applications`"
        lines.append(
            [
                f"`{op}`",
                f"{name} ({len(some)})",
                *(
                    text
                    for times in ((), analysis, both)
                    for text in (f"{mean(some, *times):.2f}", worst(some, "matrix", *times))
                ),
            ]
        )
    return markdown("Operation|Set (matrices)|A call|Worst|Analysis|Worst|Both|Worst", lines)


def spgemm(rows: list[Row]) -> str:
    lines = [
        [
            "First product" if arguments else "New values",
            f"{'Real' if label.endswith('real') else '`@applications`'} ({len(some)})",
            f"**{mean(some):.2f}**",
            worst(some),
            sum(ratio(row) < 1 for row in some),
            f"{mean(some, 'vendor_best_stream_us', 'own_stream_us'):.2f}",
        ]
        for (arguments, label), some in grouped(rows, "op_args", "label").items()
    ]
    return markdown("Call|Set (matrices)|Over best|Worst|Losses|Stream", lines)


def graphs(rows: list[Row]) -> str:
    sets = grouped(rows, "op", "precision")
    lines = [
        [
            f"`{matrix}`",
            *(
                ", ".join(f"{ratio(row):.2f}" for row in some if row["matrix"] == matrix)
                for some in sets.values()
            ),
        ]
        for (matrix,) in grouped(rows, "matrix")
    ]
    lines.append(["Geometric mean", *(f"**{mean(some):.2f}**" for some in sets.values())])
    return markdown("|".join(["Graph", *(f"`{op}`, {precision}" for op, precision in sets)]), lines)


def vectors(rows: list[Row]) -> str:
    lines = []
    for (length,), some in grouped(rows, "length").items():
        for row in some:
            row["case"] = f"{row['op']} {row['precision']}"
        duels = [row for row in some if row["vendor_best_us"]]
        slowest = min(some, key=lambda row: ratio(row, "gbps", "read_gbps"))
        share = f"{ratio(slowest, 'gbps', 'read_gbps'):.0%} `{slowest['case']}`"
        lines.append(
            [
                f"{int(length):,}",
                len(duels),
                f"**{mean(duels):.2f}**",
                worst(duels, "case"),
                share if int(length) >= 1 << 26 else "",
            ]
        )
    return markdown("Length|Cases|Over the vendor|Worst|Least share of the bandwidth", lines)


def solves(rows: list[Row]) -> str:
    def kind(row: Row) -> str:
        if row["method"] != "cg":
            return f"Unsymmetric, {'GMRES' if row['method'] == 'gmres' else 'BiCGSTAB'}"
        return "Real, CG" if row["label"] == "solves-real" else "`@applications`, CG"

    lines = []
    for (title,), some in grouped([row | {"set": kind(row)} for row in rows], "set").items():
        solved = [row for row in some if row["own_us"]]
        best = max(solved, key=ratio)
        spread = f"{worst(solved)} | {ratio(best):.2f} `{best['matrix']}`"
        lines.append([title, f"{len(solved)} of {len(some)}", f"**{mean(solved):.2f}**", spread])
    return markdown("Systems|We solve|Speed-up|Worst|Best", lines)


def assembly(rows: list[Row]) -> str:
    lines = [
        [
            f"`{row['matrix']}`",
            f"{int(pairs(row['tree'])['fronts']):,}",
            f"{float(row['own_us']):.0f}",
            f"{float(row['gbps']):,.0f} ({ratio(row, 'gbps', 'read_gbps'):.0%})",
            f"{ratio(row):.1f}",
            f"{ratio(row, 'vendor_best_stream_us', 'own_stream_us'):.1f}",
        ]
        for row in rows
    ]
    stream = mean(rows, "vendor_best_stream_us", "own_stream_us")
    lines.append(["Geometric mean", "", "", "", f"**{mean(rows):.1f}**", f"{stream:.1f}"])
    return markdown("Matrix|Fronts|us|GB/s (of the ceiling)|Warm|Stream", lines)


# For each kept file and table of that name: its rows, and what makes the table.
OPERATIONS: dict[str, tuple[Extract, Callable[[list[Row]], str]]] = {
    "blocks": (Extract(BLOCKS, ("label", "op_args", "precision")), blocks),
    "triangular": (Extract(TRIANGULAR, ("op", "label")), triangular),
    "spgemm": (Extract(SPGEMM, ("label", "op_args")), spgemm),
    "graphs": (Extract(GRAPHS, ("op", "precision"), ("matrix", "op_args")), graphs),
    "vectors": (Extract(VECTORS, ("length",), ("op", "precision")), vectors),
    "solves": (Extract(SOLVES, ("label", "method")), solves),
    "assembly": (Extract(ASSEMBLY), assembly),
}
