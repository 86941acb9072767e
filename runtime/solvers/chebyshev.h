/* The Chebyshev preconditioner, on either kind of device. */
#ifndef SPT_RUNTIME_SOLVERS_CHEBYSHEV_H
#define SPT_RUNTIME_SOLVERS_CHEBYSHEV_H

#include "runtime/solvers/inverse.h"

/* `size` steps of Chebyshev's iteration on D^-1 A, from zero. All but the first take a product. */
spt_inverter spt_invert_by_chebyshev;

#endif
