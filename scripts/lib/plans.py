"""The published figures of default plans, with true values beside other ones."""

from keeping import Extract
from kept import Row, grouped, markdown, mean, ratio, worst

# The columns whose ratio is a default plan's speed-up.
PLAN = ("vendor_best_loop_us", "auto_loop_us")

GPU_SETS = {"`@applications`": "applications", "`@standard`": "rounded"}
CPU_SETS = {
    "`@applications`": "cpu-applications",
    "`@large`": "cpu-large",
    "Real matrices": "cpu-real",
}

SOLVE_SETS = {
    "Square matrices of `@applications`": "sptrsv-applications",
    "Square real matrices": "sptrsv-real",
}

_QUERY = """
SELECT {columns}, s.label, r.matrix_values, s.matrix, s.nnz,
       replace(picked.reason, 'picked ', '') AS variant, auto.loop_us AS auto_loop_us,
       min(vendor_best_loop_us, vendor_default_loop_us) AS vendor_best_loop_us,
       vendor_default_loop_us
FROM speedups s JOIN runs r USING (run)
JOIN confirmations auto USING (run, matrix, precision)
JOIN timings picked USING (run, matrix, precision)
WHERE s.label IN {labels} AND s.precision IN {precisions}
  AND auto.kernel = 'auto' AND picked.kernel = 'auto' AND vendor_best_loop_us IS NOT NULL
ORDER BY r.started, s.nnz DESC
"""

GPU_PLANS = Extract(
    _QUERY.format(
        columns="s.precision", labels=tuple(GPU_SETS.values()), precisions="('f64', 'f32')"
    ),
    ("label", "matrix_values", "precision"),
)
CPU_PLANS = Extract(
    _QUERY.format(
        columns="r.device, r.threads, r.runtime, r.vendor_library",
        labels=(*CPU_SETS.values(), *SOLVE_SETS.values()),
        precisions="('f64')",
    ),
    ("device", "threads", "runtime", "label", "matrix_values"),
)
# Operations whose sets differ by their arguments. SpGEMM has no loop time.
CPU_ARGUMENTS = Extract(
    """
SELECT r.device, r.threads, r.runtime, r.vendor_library, s.op, s.op_args, s.precision, s.matrix,
       ifnull(auto.loop_us, auto.warm_us) AS auto_us,
       ifnull(min(vendor_best_loop_us, vendor_default_loop_us), vendor_best_us) AS vendor_us
FROM speedups s JOIN runs r USING (run)
JOIN confirmations auto USING (run, matrix, op_args, precision)
WHERE s.label IN ('cpu-spmm', 'cpu-spgemm') AND auto.kernel = 'auto' AND vendor_best_us IS NOT NULL
ORDER BY r.started, s.op_args, s.nnz DESC
""",
    ("device", "threads", "runtime", "op", "precision", "op_args"),
)

SPGEMM_TITLES = {
    "": "A A, new values",
    "phases=both": "A A, first product",
    "product=galerkin": "P^H A P, new values",
    "product=galerkin,phases=both": "P^H A P, first product",
}


def _means(rows: list[Row]) -> list[str]:
    return [
        f"**{mean(rows, *PLAN):.2f}**",
        worst(rows, "matrix", *PLAN),
        f"{mean(rows, 'vendor_default_loop_us', 'auto_loop_us'):.2f}",
    ]


def _side_by_side(rows: list[Row]) -> str:
    matrices: dict[str, dict[str, str]] = {}
    for row in rows:
        cells = matrices.setdefault(row["matrix"].partition("+")[0], {})
        cells[row["matrix_values"]] = f"{ratio(row, *PLAN):.2f} `{row['variant']}`"
    lines = [
        [f"`{name}`", cells.get("true", ""), cells.get("random", "")]
        for name, cells in matrices.items()
    ]
    return markdown("Matrix|True values|Random values", lines)


def gpu_tables(rows: list[Row]) -> dict[str, str]:
    sets = grouped(rows, *GPU_PLANS.set_columns)
    means = [
        [
            f"{title} ({len(chosen)})",
            values.replace("f32", "rounded to f32"),
            precision,
            *_means(chosen),
        ]
        for title, wanted in GPU_SETS.items()
        for (label, values, precision), chosen in sets.items()
        if label == wanted
    ]
    applications = grouped(rows, "label", "precision")[GPU_SETS["`@applications`"], "f64"]
    return {
        "plans": markdown("Set (matrices)|Values|Type|Over best|Worst|Over default", means),
        "applications": _side_by_side(applications),
    }


def cpu_tables(rows: list[Row]) -> dict[str, str]:
    sets = grouped(rows, *CPU_PLANS.set_columns)
    means = [
        [
            f"{device}, {threads} threads, `{runtime}`",
            f"{title} ({len(chosen)})",
            values,
            *_means(chosen),
        ]
        for title, wanted in CPU_SETS.items()
        for (device, threads, runtime, label, values), chosen in sets.items()
        if label == wanted
    ]
    solves = [
        [f"{device}, {threads} threads, `{runtime}`", f"{title} ({len(chosen)})", *_means(chosen)]
        for title, wanted in SOLVE_SETS.items()
        for (device, threads, runtime, label, _), chosen in sets.items()
        if label == wanted
    ]
    applications = grouped(rows, "label")[CPU_SETS["`@applications`"],]
    return {
        "cpu": markdown("Machine|Set (matrices)|Values|Over best|Worst|Over default", means),
        "cpu_matrices": _side_by_side(applications),
        "cpu_solves": markdown("Machine|Set (matrices)|Over best|Worst|Over default", solves),
    }


def _title(op: str, arguments: str) -> str:
    if op == "spgemm":
        return SPGEMM_TITLES[arguments]
    columns, order = (argument.partition("=")[2] for argument in arguments.split(","))
    return f"SpMM, {columns} columns, {'row' if order == 'row' else 'column'}-major"


def cpu_arguments_table(rows: list[Row]) -> str:
    lines = [
        [
            f"{_title(op, arguments)} ({len(chosen)})",
            precision,
            f"{threads}",
            f"**{mean(chosen, 'vendor_us', 'auto_us'):.2f}**",
            worst(chosen, "matrix", "vendor_us", "auto_us"),
        ]
        for (_, threads, _, op, precision, arguments), chosen in grouped(
            rows, *CPU_ARGUMENTS.set_columns
        ).items()
    ]
    return markdown("Product (matrices)|Type|Threads|Over best|Worst", lines)
