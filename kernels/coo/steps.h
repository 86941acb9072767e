#ifndef SPT_KERNELS_COO_STEPS_H
#define SPT_KERNELS_COO_STEPS_H

#include "core/step.h"
#include "kernels/coo/coo.h"

SPT_STEP(coo_note_row, spt_coo_state, s, e) { s->layout.row_idx[e] = spt_row_of(&s->pattern, e); }

#endif
