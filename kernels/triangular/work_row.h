/* Eliminating in a work row: a dense vector, one for each thread, that stands for the sparse row in
 * hand. Loops over other rows then need no test of the pattern, whose outcome no processor
 * predicts. */
#ifndef SPT_KERNELS_TRIANGULAR_WORK_ROW_H
#define SPT_KERNELS_TRIANGULAR_WORK_ROW_H

#include "kernels/common/cpu.h"
#include "kernels/common/matches.h"

/* As many of the threads as have work rows within twice the matrix's bytes. */
static inline int spt_work_row_threads(const spt_device *device, const spt_matrix *a) {
    return (int)spt_min(spt_threads_for(device, (int64_t)a->nnz + a->rows),
                        2 * spt_matrix_bytes(a) / (a->rows * spt_value_bytes(a->type)));
}

/* They start as zeros. */
static inline spt_status spt_take_work_rows(spt_workspace *memory, spt_lifetime lifetime,
                                            const spt_matrix *a, int threads, void **work) {
    const int64_t bytes = spt_value_bytes(a->type) * a->rows * threads;
    SPT_TRY(spt_take_bytes(memory, lifetime, (void *)work, bytes));
    return spt_device_fill(memory->device, *work, 0, bytes);
}

/* Whether `other` is so long that it is better searched for the columns of `own`. */
static inline bool spt_is_searched(spt_stretch own, spt_stretch other) {
    enum { SCANNED_MULTIPLE = 16, SCANNED_ANYWAY = 64 };
    return other.end - other.at > SCANNED_ANYWAY + (int64_t)SCANNED_MULTIPLE * (own.end - own.at);
}

#endif
