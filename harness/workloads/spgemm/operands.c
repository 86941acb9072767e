#include "harness/workloads/spgemm/operands.h"

#include <string.h>

#include "datasets/generators/aggregation.h"
#include "datasets/generators/terms.h"
#include "harness/answer.h"
#include "harness/parallel.h"
#include "harness/workloads/triangular/system.h"

static spt_status copy_as(const spt_matrix *m, spt_value_type type, spt_matrix *copy) {
    SPT_TRY(spt_matrix_alloc(copy, m->rows, m->cols, m->nnz, type));
    memcpy(copy->row_ptr, m->row_ptr, ((size_t)m->rows + 1) * sizeof *m->row_ptr);
#pragma omp parallel for if (m->nnz > SPT_MAX_SERIAL_WORK)
    for (int32_t e = 0; e < m->nnz; e++) {
        copy->col_idx[e] = m->col_idx[e];
        spt_value_set(type, copy->values, e, spt_value_get(m->type, m->values, e));
    }
    return SPT_OK;
}

static bool has_whole_diagonal(const spt_matrix *a) {
    for (int32_t row = 0; row < a->rows; row++) {
        const int32_t e = spt_entry_at(a, row, row);
        if (e == a->row_ptr[row + 1] || a->col_idx[e] != row) {
            return false;
        }
    }
    return true;
}

/* P has the pattern that the `prolongator` generator gives its own A. Its values are random, since
 * smoothing divides by a diagonal that may be 0. */
static spt_status pose_prolongator(const spt_matrix *host, spt_value_type type, spt_matrix *p) {
    enum { VALUES_SEED = 2 };
    for (int32_t row = 0; row < host->rows; row++) {
        SPT_CHECK(spt_row_length(host, row) < SPT_MAX_ROW_SUMS, SPT_ERROR_DECLINED,
                  "row %d has %d entries, and aggregation takes fewer than %d", row,
                  (int)spt_row_length(host, row), SPT_MAX_ROW_SUMS);
    }
    spt_matrix real = {0};
    spt_matrix completed = {0};
    spt_matrix smoothed = {0};
    spt_status status = copy_as(host, SPT_F64, &real);
    status = status == SPT_OK ? spt_pose_system(&real, SPT_F64, false, &completed) : status;
    if (status == SPT_OK) {
        status = spt_prolongator(has_whole_diagonal(&real) ? &real : &completed, &smoothed);
    }
    status = status == SPT_OK ? copy_as(&smoothed, type, p) : status;
    spt_matrix_free(&real);
    spt_matrix_free(&completed);
    spt_matrix_free(&smoothed);
    SPT_TRY(status);
    spt_fill_random(type, p->values, p->nnz, VALUES_SEED, 0);
    return SPT_OK;
}

spt_status spt_spgemm_factors_pose(const spt_matrix *host, spt_value_type type, bool is_galerkin,
                                   spt_spgemm_factors *factors) {
    spt_matrix *m = factors->items;
    SPT_CHECK(spt_is_complex(type) || !spt_is_complex(host->type), SPT_ERROR_DECLINED,
              "the matrix is complex and %s is real; use c64 or c128", spt_value_type_name(type));
    SPT_CHECK(host->nnz > 0, SPT_ERROR_DECLINED, "the matrix has no entries");
    factors->count = is_galerkin ? 3 : 2;
    SPT_TRY(copy_as(host, type, &m[factors->count - 2]));
    if (!is_galerkin) {
        return host->rows == host->cols ? copy_as(host, type, &m[1])
                                        : spt_transpose_of_host(m, &m[1]);
    }
    SPT_TRY(pose_prolongator(host, type, &m[2]));
    SPT_TRY(spt_transpose_of_host(&m[2], &m[0]));
    for (int32_t e = 0; e < m[0].nnz; e++) {
        const spt_number x = spt_value_get(type, m[0].values, e);
        spt_value_set(type, m[0].values, e, (spt_number){x.re, -x.im});
    }
    return SPT_OK;
}

void spt_spgemm_factors_free(spt_spgemm_factors *factors) {
    for (int at = 0; at < SPT_COUNT(factors->items); at++) {
        spt_matrix_free(&factors->items[at]);
    }
}
