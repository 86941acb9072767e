/* Jacobi and block Jacobi: the inverses of the blocks on A's diagonal, on either kind of device. */
#ifndef SPT_RUNTIME_SOLVERS_JACOBI_H
#define SPT_RUNTIME_SOLVERS_JACOBI_H

#include "runtime/solvers/inverse.h"

/* For blocks of `size` neighbouring rows. A singular one is refused. */
spt_inverter spt_invert_blocks;

/* For blocks of one row, in that operator or any around it: D^-1, on the device. Else NULL. */
const void *spt_diagonal_of(const spt_operator *op);

#endif
