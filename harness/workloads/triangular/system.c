#include "harness/workloads/triangular/system.h"

#include <stdlib.h>

#include "harness/parallel.h"

static int64_t count_off_diagonal(const spt_matrix *host, int64_t *degrees) {
    int64_t count = 0;
    for (int32_t row = 0; row < host->rows; row++) {
        for (int32_t e = host->row_ptr[row]; e < host->row_ptr[row + 1]; e++) {
            const bool is_off = host->col_idx[e] != row;
            degrees[row] += is_off;
            degrees[host->col_idx[e]] += is_off;
            count += is_off;
        }
    }
    return count;
}

static void complete_diagonal(const spt_matrix *host, spt_matrix *system) {
    int32_t next = system->row_ptr[0] = 0;
    for (int32_t row = 0; row < host->rows; row++) {
        const int32_t end = host->row_ptr[row + 1];
        int32_t e = host->row_ptr[row];
        while (e < end && host->col_idx[e] < row) {
            system->col_idx[next++] = host->col_idx[e++];
        }
        system->col_idx[next++] = row;
        for (; e < end; e++) {
            if (host->col_idx[e] != row) {
                system->col_idx[next++] = host->col_idx[e];
            }
        }
        system->row_ptr[row + 1] = next;
    }
}

/* Each part starts with a magnitude from 1/2 to 1. A degree is the number of entries beside the
 * diagonal in a row and its column together, so no part falls below 2^-34. */
static void scale_values(spt_matrix *system, const int64_t *degrees, bool is_hermitian) {
#pragma omp parallel for schedule(dynamic, 256) if (system->nnz > SPT_MAX_SERIAL_WORK)
    for (int32_t row = 0; row < system->rows; row++) {
        for (int32_t e = system->row_ptr[row]; e < system->row_ptr[row + 1]; e++) {
            const int32_t col = system->col_idx[e];
            const spt_number a = spt_value_get(system->type, system->values, e);
            const double divisor = 2 * (double)spt_max(degrees[row], degrees[col]);
            spt_value_set(system->type, system->values, e,
                          col == row ? (spt_number){2 * fabs(a.re), is_hermitian ? 0 : a.im}
                                     : (spt_number){a.re / divisor, a.im / divisor});
        }
    }
}

spt_status spt_pose_system(const spt_matrix *host, spt_value_type type, bool is_hermitian,
                           spt_matrix *system) {
    enum { VALUES_SEED = 1 }; /* a right-hand side has 0 */
    SPT_CHECK(host->rows == host->cols, SPT_ERROR_DECLINED,
              "the matrix is %d x %d, but must be square", host->rows, host->cols);
    SPT_CHECK(host->rows > 0, SPT_ERROR_DECLINED, "the matrix has no rows");
    SPT_CHECK(spt_is_complex(type) || !spt_is_complex(host->type), SPT_ERROR_DECLINED,
              "the matrix is complex and %s is real; use c64 or c128", spt_value_type_name(type));
    int64_t *degrees = calloc((size_t)host->rows, sizeof *degrees);
    SPT_CHECK(degrees != NULL, SPT_ERROR_MEMORY, "out of host memory for the system");
    const spt_status status = spt_matrix_alloc(
        system, host->rows, host->cols, count_off_diagonal(host, degrees) + host->rows, type);
    if (status == SPT_OK) {
        complete_diagonal(host, system);
        spt_fill_random(type, system->values, system->nnz, VALUES_SEED, 0);
        scale_values(system, degrees, is_hermitian);
    }
    free(degrees);
    return status;
}
