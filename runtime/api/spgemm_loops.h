/* Checking both factors' 32-bit, 0-based patterns at once. */
#ifndef SPT_RUNTIME_API_SPGEMM_LOOPS_H
#define SPT_RUNTIME_API_SPGEMM_LOOPS_H

#include "core/matrix.h"
#include "core/parallel_loop.h"

typedef struct factor_check {
    spt_matrix factors[2];
    int32_t *fault;
} factor_check;

/* row_ptr must vouch for nnz before col_idx is read. */
SPT_IN_LOOP bool has_fault_at(const spt_matrix *m, int64_t i) {
    return m->row_ptr[0] != 0 || m->row_ptr[m->rows] != m->nnz ||
           (i < m->rows && m->row_ptr[i] > m->row_ptr[i + 1]) ||
           (i < m->nnz && (uint32_t)m->col_idx[i] >= (uint32_t)m->cols);
}

SPT_PARALLEL_LOOP(find_fault_in_factors, factor_check, c, i) {
    if (has_fault_at(c->factors, i) || has_fault_at(c->factors + 1, i)) {
        spt_atomic_max(c->fault, 1);
    }
}

#endif
