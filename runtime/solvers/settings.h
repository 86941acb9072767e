/* What one run of a Krylov method is asked to do. */
#ifndef SPT_RUNTIME_SOLVERS_SETTINGS_H
#define SPT_RUNTIME_SOLVERS_SETTINGS_H

#include "core/device.h"
#include "core/value.h"

enum {
    SPT_MAX_BLOCK_SIZE = 32,
    SPT_MAX_RESTART = 1000,
    SPT_MAX_CHECK_EVERY = 256,
    SPT_MAX_ITERATIONS = 100000000
};

/* It starts from x = 0, and stops once |b - A x| is at most rtol |b| or atol. With both
 * tolerances 0, it asks for max_iterations exactly. */
typedef struct spt_solve_settings {
    spt_method method;
    int is_preconditioned;
    spt_value_type type;
    double rtol;
    double atol;
    int max_iterations;
    int restart;     /* of GMRES */
    int check_every; /* the iterations between the host's looks at the device; 0 for the usual */
} spt_solve_settings;

SPT_INLINE bool spt_is_fixed_work(const spt_solve_settings *settings) {
    return settings->rtol == 0 && settings->atol == 0;
}

double spt_default_rtol(spt_value_type type);

/* From checked options, with their defaults filled in. */
spt_solve_settings spt_settings_of(const spt_solver_options *options, spt_value_type type);

#endif
