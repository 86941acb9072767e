/* An epilogue in a CPU product's own pass. Each thread follows its kernel through y, and applies
 * the terms to rows that are still in its first cache:
 *
 *     spt_row_cursor done = spt_cursor_at(call, first_row);
 *     for (...) { spt_rows_done(&done, row); ... }
 *     spt_all_rows_done(&done, part, end_row);
 *
 * A kernel that does so has SPT_KERNEL_FUSES. Where rows get further terms after their thread has
 * ended, such as carries, the epilogue is a second pass. */
#ifndef SPT_KERNELS_COMMON_ROW_EPILOGUE_H
#define SPT_KERNELS_COMMON_ROW_EPILOGUE_H

#include "kernels/common/cpu.h"

/* For such a kernel, a matrix with entries and an alpha other than 0. terms->b is NULL or not y,
 * and `b_factor` is its scalar. */
spt_status spt_product_run_fused(spt_instance *instance, const spt_operands *operands,
                                 const void *b_factor, const spt_epilogue *terms);

enum { SPT_EPILOGUE_ROWS = 512 };

typedef struct spt_row_cursor {
    const spt_row_epilogue *epilogue; /* NULL in a plain product */
    int64_t first;                    /* the first row that still lacks it */
    int64_t due;
    spt_number dot;
} spt_row_cursor;

static inline spt_row_cursor spt_cursor_at(const spt_cpu_call *call, int64_t row) {
    return (spt_row_cursor){
        call->epilogue, row, call->epilogue != NULL ? row + SPT_EPILOGUE_ROWS : INT64_MAX, {0, 0}};
}

void spt_apply_to_rows(spt_row_cursor *cursor, int64_t end);

/* The thread has written all of its rows before `end`. */
static inline void spt_rows_done(spt_row_cursor *cursor, int64_t end) {
    if (__builtin_expect(end >= cursor->due, 0)) {
        spt_apply_to_rows(cursor, end);
    }
}

static inline void spt_all_rows_done(spt_row_cursor *cursor, int part, int64_t end) {
    if (cursor->epilogue != NULL) {
        spt_apply_to_rows(cursor, end);
        cursor->epilogue->dots[part] = cursor->dot;
    }
}

#endif
