/* What stands behind the public spt_solver. */
#ifndef SPT_RUNTIME_API_SOLVER_H
#define SPT_RUNTIME_API_SOLVER_H

#include "runtime/api/solver_plans.h"
#include "runtime/solvers/linear.h"
#include "runtime/solvers/lobpcg.h"

struct spt_solver {
    spt_solver_plans plans;
    spt_solve_settings settings;
    spt_linear_solver linear; /* only the one for the method is open */
    spt_eigensolver eigen;
    spt_solve_log log;
};

#endif
