/* Patterns and orders that follow from a sorted pattern with a whole diagonal. All that these
 * make is scratch in `memory`. They go row after row, so a GPU's pattern is copied to the host. */
#ifndef SPT_RUNTIME_SOLVERS_SYMBOLIC_H
#define SPT_RUNTIME_SOLVERS_SYMBOLIC_H

#include "core/matrix.h"
#include "core/workspace.h"

/* A new pattern may have this many times the entries of the old, plus SPT_FREE_FILL. */
enum { SPT_MAX_FILL_MULTIPLE = 64, SPT_FREE_FILL = 1 << 20 };

/* ILU(k)'s. A given entry has level 0, and eliminating with entries of levels a and b makes one of
 * level a + b + 1. */
spt_status spt_fill_pattern(spt_workspace *memory, const spt_matrix *a, int max_level,
                            bool only_lower, spt_matrix *filled);

/* That of A^power. */
spt_status spt_power_pattern(spt_workspace *memory, const spt_matrix *a, int power,
                             spt_matrix *raised);

/* From the lower triangle of a symmetric pattern: each row takes the least colour that no neighbour
 * before it has, and they are taken colour by colour. Writes each row's place, and the reverse. */
spt_status spt_multicolour_order(spt_workspace *memory, const spt_matrix *a, int32_t *new_of_old,
                                 int32_t *old_of_new);

#endif
