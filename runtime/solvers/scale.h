/* Bringing a system near the size 1, whatever its units, so that inner products neither underflow
 * nor overflow. The factors are powers of two, which change no other result by a bit. */
#ifndef SPT_RUNTIME_SOLVERS_SCALE_H
#define SPT_RUNTIME_SOLVERS_SCALE_H

#include "runtime/solvers/method.h"

/* Sets the three factors and the state's constants, scales solver->b, and waits. It applies M once,
 * or A if there is no M, and spoils x. */
spt_status spt_scale_system(spt_krylov *solver);

/* Makes x that of the caller's system. */
spt_status spt_scale_solution(spt_krylov *solver);

#endif
