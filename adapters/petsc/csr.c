#include "adapters/petsc/csr.h"

#include <petsc/private/matimpl.h>
#include <string.h>

enum { MAX_SIZE = INT32_MAX - (1 << 20) };

/* A sample is of runs, so that it meets most places in a row for few cache misses. */
enum { SAMPLED_RUNS = 32, RUN_WORDS = 8 };

static const uint64_t GOLDEN_RATIO = 0x9e3779b97f4a7c15;

/* The runs are spread over [0, places), with no period. */
static uint64_t place_of_run(uint64_t run, uint64_t places) {
    const uint64_t fraction = run * GOLDEN_RATIO >> 48; /* in units of 2^-16 */
    return fraction * places >> 16;
}

bool spt_petsc_is_csr(Mat a) {
    const char *type = ((PetscObject)a)->type_name;
    return type != NULL && !a->structure_only && a->rmap->n <= MAX_SIZE && a->cmap->n <= MAX_SIZE &&
           (strcmp(type, MATSEQAIJ) == 0 || spt_petsc_mat_location(a) == SPT_DEVICE ||
            (spt_petsc_is_cusparse(a) && spt_petsc_ops_of(a) == spt_petsc.host_ops));
}

bool spt_petsc_is_assembled_csr(Mat a) { return spt_petsc_is_csr(a) && a->assembled; }

static spt_csr describe(int64_t rows, int64_t cols, const PetscInt *row_ptr,
                        const PetscInt *col_idx) {
    return (spt_csr){.rows = rows,
                     .cols = cols,
                     .nnz = row_ptr[rows],
                     .row_ptr = row_ptr,
                     .col_idx = col_idx,
                     .value_type = SPT_PETSC_VALUE_TYPE,
                     .index_type = SPT_PETSC_INDEX_TYPE};
}

/* These are the matrix's own arrays, so restoring them frees nothing. */
PetscErrorCode spt_petsc_host_pattern_of(Mat a, spt_csr *csr) {
    const PetscInt *row_ptr = NULL;
    const PetscInt *col_idx = NULL;
    PetscInt rows = 0;
    PetscBool done = PETSC_FALSE;
    PetscCall(a->ops->getrowij(a, 0, PETSC_FALSE, PETSC_FALSE, &rows, &row_ptr, &col_idx, &done));
    *csr = describe(rows, a->cmap->n, row_ptr, col_idx);
    return a->ops->restorerowij(a, 0, PETSC_FALSE, PETSC_FALSE, &rows, &row_ptr, &col_idx, &done);
}

#if SPT_PETSC_CUDA
/* Those that we have caused since the matrix's state last rose. Once one part of the plug-in has
 * had a change brought to the device, this is how the others learn of it. */
static PetscInt count_uploads(Mat a) {
    PetscInt count = 0;
    PetscBool is_current = PETSC_FALSE;
    (void)PetscObjectComposedDataGetInt((PetscObject)a, spt_petsc.uploads_id, count, is_current);
    return is_current ? count : 0;
}
#endif

PetscErrorCode spt_petsc_csr_of(Mat a, spt_csr *csr) {
    const PetscInt *row_ptr = NULL;
    const PetscInt *col_idx = NULL;
    PetscScalar *values = NULL;
#if SPT_PETSC_CUDA
    if (spt_petsc_awaits_upload(a)) {
        const PetscInt count = count_uploads(a) + 1;
        PetscCall(PetscObjectComposedDataSetInt((PetscObject)a, spt_petsc.uploads_id, count));
    }
#endif
    PetscCall(MatSeqAIJGetCSRAndMemType(a, &row_ptr, &col_idx, &values, NULL));
#if SPT_PETSC_CUDA
    if (spt_petsc_mat_location(a) == SPT_DEVICE) {
        PetscCall(spt_petsc_host_pattern_of(a, csr));
        PetscCall(MatSeqAIJCUSPARSEGetIJ(a, PETSC_FALSE, &row_ptr, &col_idx)); /* with empty rows */
        csr->row_ptr = row_ptr;
        csr->col_idx = col_idx;
        csr->values = values;
        csr->location = SPT_DEVICE;
        return MatSeqAIJCUSPARSERestoreIJ(a, PETSC_FALSE, &row_ptr, &col_idx);
    }
#endif
    *csr = describe(a->rmap->n, a->cmap->n, row_ptr, col_idx);
    csr->values = values;
    return PETSC_SUCCESS;
}

PetscErrorCode spt_petsc_get_values(Mat a, PetscScalar **values) {
#if SPT_PETSC_CUDA
    if (spt_petsc_mat_location(a) == SPT_DEVICE) {
        return MatSeqAIJCUSPARSEGetArray(a, values); /* the one for writing uploads no pattern */
    }
#endif
    return MatSeqAIJGetArrayWrite(a, values);
}

PetscErrorCode spt_petsc_restore_values(Mat a, PetscScalar **values) {
#if SPT_PETSC_CUDA
    if (spt_petsc_mat_location(a) == SPT_DEVICE) {
        return MatSeqAIJCUSPARSERestoreArray(a, values);
    }
#endif
    return MatSeqAIJRestoreArrayWrite(a, values);
}

bool spt_petsc_awaits_upload(PETSC_UNUSED Mat a) {
#if SPT_PETSC_CUDA
    return spt_petsc_mat_location(a) == SPT_DEVICE && (a->offloadmask & PETSC_OFFLOAD_GPU) == 0;
#else
    return false;
#endif
}

/* PETSc's own row_ptr on the device leaves empty rows out if there are many. */
PetscErrorCode spt_petsc_may_have_empty_rows(Mat a, bool *may) {
    spt_csr csr;
    const PetscInt *own = NULL;
    PetscCall(spt_petsc_csr_of(a, &csr));
    PetscCall(MatSeqAIJGetCSRAndMemType(a, &own, NULL, NULL, NULL));
    *may = csr.location == SPT_HOST || own != csr.row_ptr;
    return PETSC_SUCCESS;
}

#if SPT_PETSC_CUDA
static bool repeats_row_before(const spt_csr *csr, const PetscScalar *values, int64_t row) {
    const PetscInt *starts = csr->row_ptr;
    const PetscInt *cols = csr->col_idx;
    const PetscInt length = starts[row + 1] - starts[row];
    bool repeats = length > 0 && length == starts[row] - starts[row - 1];
    for (PetscInt at = starts[row]; repeats && at < starts[row + 1]; at++) {
        repeats = cols[at] == cols[at - length] + 1 && values[at] == values[at - length];
    }
    return repeats;
}
#endif

PetscErrorCode spt_petsc_is_stencil(PETSC_UNUSED Mat a, bool *is_stencil) {
    int repeats = 0;
#if SPT_PETSC_CUDA
    if (a->offloadmask == PETSC_OFFLOAD_BOTH && a->rmap->n > 1) {
        spt_csr csr;
        const PetscScalar *values = NULL;
        PetscCall(spt_petsc_host_pattern_of(a, &csr));
        PetscCall(MatSeqAIJGetArrayRead(a, &values));
        for (uint64_t run = 0; run < SAMPLED_RUNS; run++) {
            const uint64_t row = 1 + place_of_run(run, (uint64_t)csr.rows - 1);
            repeats += repeats_row_before(&csr, values, (int64_t)row);
        }
        PetscCall(MatSeqAIJRestoreArrayRead(a, &values));
    }
#endif
    *is_stencil = repeats >= SAMPLED_RUNS * 3 / 4;
    return PETSC_SUCCESS;
}

/* Each term is one-to-one in its word, so a change of one word always changes the sum. */
static uint64_t hash_words(const PetscReal *words, uint64_t first, uint64_t count) {
    uint64_t sum = 0;
    for (uint64_t at = first; at < first + count; at++) {
        uint64_t bits = 0;
        memcpy(&bits, &words[at], PetscMin(sizeof *words, sizeof bits));
        bits += at * GOLDEN_RATIO;
        bits = (bits ^ bits >> 32) * GOLDEN_RATIO;
        sum += bits ^ bits >> 29;
    }
    return sum;
}

static uint64_t hash_array(const void *values, int64_t nnz, bool all) {
    const uint64_t words = (uint64_t)nnz * (PetscDefined(USE_COMPLEX) ? 2 : 1);
    if (all || words <= (uint64_t)SAMPLED_RUNS * RUN_WORDS) {
        return hash_words(values, 0, words);
    }
    uint64_t sum = 0;
    for (uint64_t run = 0; run < SAMPLED_RUNS; run++) {
        sum += hash_words(values, place_of_run(run, words - RUN_WORDS), RUN_WORDS);
    }
    return sum;
}

/* The host's copy is for MatSeqAIJRestoreArrayWrite, which raises no state. */
PetscErrorCode spt_petsc_hash_values(Mat a, const spt_csr *csr, bool all, uint64_t *hash) {
    static uint64_t calls;
    if (csr->location == SPT_HOST) {
        *hash = hash_array(csr->values, csr->nnz, all);
        return PETSC_SUCCESS;
    }
    *hash = all ? ++calls : (uint64_t)((PetscObject)a)->state * GOLDEN_RATIO;
#if SPT_PETSC_CUDA
    *hash += (uint64_t)count_uploads(a);
    if (!all && a->offloadmask == PETSC_OFFLOAD_BOTH) {
        const PetscScalar *values = NULL;
        PetscCall(MatSeqAIJGetArrayRead(a, &values));
        *hash += hash_array(values, csr->nnz, false);
        PetscCall(MatSeqAIJRestoreArrayRead(a, &values));
    }
#endif
    return PETSC_SUCCESS;
}

static void stamp(spt_petsc_pattern *pattern, Mat a) {
    pattern->id = ((PetscObject)a)->id;
    pattern->nonzero_state = a->nonzerostate;
}

PetscErrorCode spt_petsc_pattern_keep(spt_petsc_pattern *pattern, Mat a, const spt_csr *csr) {
    PetscCall(spt_petsc_pattern_free(pattern));
    *pattern = (spt_petsc_pattern){.rows = csr->rows, .cols = csr->cols, .nnz = csr->nnz};
    if (csr->location == SPT_DEVICE) {
        stamp(pattern, a);
        return PETSC_SUCCESS;
    }
    PetscCall(PetscMalloc2(csr->rows + 1, &pattern->row_ptr, csr->nnz, &pattern->col_idx));
    PetscCall(PetscArraycpy(pattern->row_ptr, (const PetscInt *)csr->row_ptr, csr->rows + 1));
    return PetscArraycpy(pattern->col_idx, (const PetscInt *)csr->col_idx, csr->nnz);
}

bool spt_petsc_pattern_is_kept(const spt_petsc_pattern *pattern) {
    return pattern->row_ptr != NULL || pattern->id != 0;
}

static bool are_equal(const PetscInt *a, const PetscInt *b, int64_t count) {
    return count == 0 || memcmp(a, b, (size_t)count * sizeof *a) == 0;
}

bool spt_petsc_pattern_matches(const spt_petsc_pattern *pattern, Mat a, const spt_csr *csr) {
    if (pattern->rows != csr->rows || pattern->cols != csr->cols || pattern->nnz != csr->nnz) {
        return false;
    }
    if (csr->location == SPT_DEVICE) {
        return pattern->id == ((PetscObject)a)->id && pattern->nonzero_state == a->nonzerostate;
    }
    return pattern->row_ptr != NULL && are_equal(pattern->row_ptr, csr->row_ptr, csr->rows + 1) &&
           are_equal(pattern->col_idx, csr->col_idx, csr->nnz);
}

PetscErrorCode spt_petsc_pattern_free(spt_petsc_pattern *pattern) {
    pattern->id = 0;
    return PetscFree2(pattern->row_ptr, pattern->col_idx);
}

spt_csr spt_petsc_pattern_csr(const spt_petsc_pattern *pattern) {
    return describe(pattern->rows, pattern->cols, pattern->row_ptr, pattern->col_idx);
}

PetscErrorCode spt_petsc_has_pattern(Mat a, spt_location location, spt_petsc_pattern *pattern,
                                     bool *has) {
    spt_csr csr;
    *has = false;
    if (!spt_petsc_is_assembled_csr(a) || spt_petsc_mat_location(a) != location) {
        return PETSC_SUCCESS;
    }
    PetscCall(spt_petsc_csr_of(a, &csr));
    *has = spt_petsc_pattern_matches(pattern, a, &csr);
    if (!*has && location == SPT_DEVICE) {
        PetscCall(spt_petsc_host_pattern_of(a, &csr));
        *has = spt_petsc_pattern_matches(pattern, a, &csr);
        if (*has) {
            stamp(pattern, a);
        }
    }
    return PETSC_SUCCESS;
}
