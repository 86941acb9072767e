#include "runtime/solvers/settings.h"

enum { DEFAULT_RESTART = 30 };

double spt_default_rtol(spt_value_type type) {
    return spt_has_real_type(type, SPT_F64) ? 1e-8 : 1e-5;
}

spt_solve_settings spt_settings_of(const spt_solver_options *options, spt_value_type type) {
    const int restart = options->method == SPT_GMRES ? DEFAULT_RESTART : 0;
    return (spt_solve_settings){.method = options->method,
                                .type = type,
                                .rtol = options->rtol < 0 ? spt_default_rtol(type) : options->rtol,
                                .atol = options->atol,
                                .max_iterations = options->max_iterations,
                                .restart = options->restart > 0 ? options->restart : restart,
                                .check_every = options->check_every};
}
