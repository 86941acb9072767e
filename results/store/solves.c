#include "results/store/solves.h"

#include <math.h>
#include <stdlib.h>

#include "results/store/sql.h"

spt_status spt_history_add(spt_history *history, spt_residual point) {
    if (history->count == history->room) {
        const int room = 2 * history->room + 1024;
        spt_residual *grown = realloc(history->points, (size_t)room * sizeof *grown);
        SPT_CHECK(grown != NULL, SPT_ERROR_MEMORY, "out of host memory for the residuals");
        *history = (spt_history){grown, history->count, room};
    }
    history->points[history->count++] = point;
    return SPT_OK;
}

const char *spt_solve_outcome_name(spt_solve_outcome outcome) {
    static const char *const names[] = {"converged", "not converged", "breakdown", "inaccurate"};
    return names[outcome];
}

static spt_cell finite_cell(double value) { return sql_if(isfinite(value), sql_real(value)); }

spt_status spt_insert_solve(spt_store *store, int64_t problem, int64_t variant,
                            const spt_solve_record *solve) {
    SPT_TRY(spt_sql_run(
        store,
        "INSERT INTO solve (" SPT_SOLVE_COLUMNS ", problem, variant)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        SPT_CELLS(sql_text(solve->method), sql_text(solve->preconditioner),
                  sql_text(solve->product), sql_text(spt_solve_outcome_name(solve->outcome)),
                  sql_any_text(solve->reason), sql_integer(solve->iterations),
                  sql_integer(solve->products), finite_cell(solve->rhs_norm),
                  finite_cell(solve->tolerance), finite_cell(solve->true_residual),
                  sql_real(solve->setup_us), sql_real(solve->solve_us),
                  sql_integer(solve->is_baseline), sql_integer(problem), sql_integer(variant))));
    for (int at = 0; at < solve->history.count; at++) {
        const spt_residual *point = &solve->history.points[at];
        SPT_TRY(spt_sql_run(store,
                            "INSERT INTO residual (problem, variant, " SPT_RESIDUAL_COLUMNS ")"
                            " VALUES (?, ?, ?, ?, ?)",
                            SPT_CELLS(sql_integer(problem), sql_integer(variant), sql_integer(at),
                                      finite_cell(point->norm), sql_real(point->elapsed_us))));
    }
    return SPT_OK;
}
