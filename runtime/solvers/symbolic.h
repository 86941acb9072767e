/* Patterns and orders that follow from a sorted pattern with a whole diagonal, on a CPU. All that
 * these make is scratch in `memory`. */
#ifndef SPT_RUNTIME_SOLVERS_SYMBOLIC_H
#define SPT_RUNTIME_SOLVERS_SYMBOLIC_H

#include "core/matrix.h"
#include "core/workspace.h"

/* A new pattern may have this many times the entries of the old, plus SPT_FREE_FILL. */
enum { SPT_MAX_FILL_MULTIPLE = 64, SPT_FREE_FILL = 1 << 20 };

/* ILU(k)'s. A given entry has level 0, and eliminating with entries of levels a and b makes one of
 * level a + b + 1. */
spt_status spt_fill_pattern(spt_workspace *memory, const spt_matrix *a, int max_level,
                            spt_matrix *filled);

/* That of A^power. */
spt_status spt_power_pattern(spt_workspace *memory, const spt_matrix *a, int power,
                             spt_matrix *raised);

/* In place. */
void spt_drop_upper_triangle(spt_matrix *a);

/* For a symmetric pattern: each row takes the least colour that no neighbour before it has. Gives
 * each row's place when they are taken colour by colour. */
spt_status spt_multicolour_order(spt_workspace *memory, const spt_matrix *a, int32_t *new_of_old);

#endif
