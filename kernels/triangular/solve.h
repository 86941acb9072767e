/* A triangle for solving on a CPU: the entries beside the diagonal in CSR, with the rows in the
 * order of a schedule, and the diagonal apart.
 *
 *     | a . . |     order    0 2 1       columns   0
 *     | b c . |     row_ptr  0 0 0 1     values    b
 *     | . . d |                          diagonal  1/a 1/d 1/c
 *
 * An upper triangle's rows are stored backwards. So if the columns were sorted, a row reads last
 * the unknown that was found last. */
#ifndef SPT_KERNELS_TRIANGULAR_SOLVE_H
#define SPT_KERNELS_TRIANGULAR_SOLVE_H

#include "kernels/triangular/schedule.h"

typedef struct spt_triangle_layout {
    spt_schedule schedule;
    int32_t *row_ptr;
    int32_t *col_idx;
    void *values;
    void *diagonal; /* NULL for a unit one */
    /* Whether that holds the values themselves, since some reciprocal would lose digits. */
    bool divides;
    bool prefetches;
    /* Whether the values are floats, which lose nothing of rounded doubles. Each update decides. */
    bool is_narrow;

    /* For updates: the given entry in each slot, and those on each row's diagonal. */
    int32_t *entry_of;
    int32_t *diagonal_ptr;
    int32_t *diagonal_entries;
} spt_triangle_layout;

/* For a body: the type of the values in a narrow layout, and whether that is another type. */
#define narrow_value __typeof__(__builtin_choose_expr(IS_COMPLEX, (float _Complex)0, (float)0))
#define MAY_NARROW (VALUE_BYTES == (IS_COMPLEX ? 16 : 8))

/* A kernel's functions, for a state that is this layout. The first needs its schedule. */
spt_status spt_triangle_layout_analyse(spt_instance *instance, const spt_matrix *matrix);
spt_status spt_triangle_layout_prepare(spt_instance *instance, const spt_matrix *matrix);
spt_status spt_triangle_layout_update(spt_instance *instance, const void *values);

#endif
