/* DIA on a GPU, and its paths that rest on the values.
 *
 * While the values are symmetric, a lower diagonal is read from its upper one, which the rows above
 * have just brought into L2.
 *
 * While few rows differ, as with constant coefficients, each row has a code for its values:
 *
 *     |  2 -1  .  . |     codes  3 0 0 2      table  0: -1  2 -1
 *     | -1  2 -1  . |                                2: -1  2  .
 *     |  . -1  2 -1 |                                3:  .  2 -1
 *     |  .  . -1  2 |
 *
 * A code is the row's place in a hash table, so an update fills that afresh in one pass. The table
 * may be half full. */
#ifndef SPT_KERNELS_DIA_GPU_H
#define SPT_KERNELS_DIA_GPU_H

#include "kernels/codes/gpu_codes.h"
#include "kernels/common/symmetry.h"
#include "kernels/dia/dia.h"

SPT_BEGIN_C

/* Row codes have their offsets among the kernel's parameters, where reading them costs nothing. */
enum { SPT_DIA_MAX_CODED_DIAGONALS = 128 };

typedef struct spt_dia_row_codes {
    int32_t places; /* a power of two */
    int32_t width;  /* of a row in the table, with padding for the kernel's loads */
    uint16_t *codes;
    void *table;
    int32_t *first_row; /* that took each place, or -1; and last, the places taken less 1 */
    int32_t offsets[SPT_DIA_MAX_CODED_DIAGONALS];
} spt_dia_row_codes;

/* A row's width is a multiple of this. */
enum { SPT_DIA_ROW_MULTIPLE = 4 };

/* Each takes its state from instance->compression: an spt_triangle_values for the upper diagonals
 * and the main one, or an spt_dia_row_codes. */
spt_status spt_dia_check_symmetry_cuda(spt_instance *instance, void *state);
spt_status spt_dia_run_symmetric_cuda(spt_instance *instance, const spt_operands *operands);
spt_status spt_dia_code_rows_cuda(spt_instance *instance, void *state);
spt_status spt_dia_run_row_codes_cuda(spt_instance *instance, const spt_operands *operands);

SPT_END_C

#endif
