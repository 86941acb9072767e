#include "adapters/petsc/csr.h"

#include <petsc/private/matimpl.h>
#include <string.h>

enum { MAX_SIZE = INT32_MAX - (1 << 20) };

/* A sample is of runs, so that it meets most places in a row for few cache misses. */
enum { SAMPLED_RUNS = 32, RUN_WORDS = 8 };

static const uint64_t GOLDEN_RATIO = 0x9e3779b97f4a7c15;

bool spt_petsc_is_csr(Mat a) {
    const char *type = ((PetscObject)a)->type_name;
    return type != NULL && strcmp(type, MATSEQAIJ) == 0 && !a->structure_only &&
           a->rmap->n <= MAX_SIZE && a->cmap->n <= MAX_SIZE;
}

bool spt_petsc_is_assembled_csr(Mat a) { return spt_petsc_is_csr(a) && a->assembled; }

PetscErrorCode spt_petsc_csr_of(Mat a, spt_csr *csr) {
    const PetscInt *row_ptr = NULL;
    const PetscInt *col_idx = NULL;
    PetscScalar *values = NULL;
    PetscCall(MatSeqAIJGetCSRAndMemType(a, &row_ptr, &col_idx, &values, NULL));
    *csr = (spt_csr){.rows = a->rmap->n,
                     .cols = a->cmap->n,
                     .nnz = row_ptr[a->rmap->n],
                     .row_ptr = row_ptr,
                     .col_idx = col_idx,
                     .values = values,
                     .value_type = SPT_PETSC_VALUE_TYPE,
                     .index_type = SPT_PETSC_INDEX_TYPE};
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

uint64_t spt_petsc_hash_values(const spt_csr *csr, bool all) {
    const uint64_t words = (uint64_t)csr->nnz * (PetscDefined(USE_COMPLEX) ? 2 : 1);
    if (all || words <= (uint64_t)SAMPLED_RUNS * RUN_WORDS) {
        return hash_words(csr->values, 0, words);
    }
    uint64_t sum = 0;
    for (uint64_t run = 0; run < SAMPLED_RUNS; run++) {
        const uint64_t fraction = run * GOLDEN_RATIO >> 48; /* in units of 2^-16 */
        sum += hash_words(csr->values, fraction * (words - RUN_WORDS) >> 16, RUN_WORDS);
    }
    return sum;
}

PetscErrorCode spt_petsc_pattern_keep(spt_petsc_pattern *pattern, const spt_csr *csr) {
    PetscCall(spt_petsc_pattern_free(pattern));
    pattern->rows = csr->rows;
    pattern->cols = csr->cols;
    PetscCall(PetscMalloc2(csr->rows + 1, &pattern->row_ptr, csr->nnz, &pattern->col_idx));
    PetscCall(PetscArraycpy(pattern->row_ptr, (const PetscInt *)csr->row_ptr, csr->rows + 1));
    return PetscArraycpy(pattern->col_idx, (const PetscInt *)csr->col_idx, csr->nnz);
}

static bool are_equal(const PetscInt *a, const PetscInt *b, int64_t count) {
    return count == 0 || memcmp(a, b, (size_t)count * sizeof *a) == 0;
}

bool spt_petsc_pattern_matches(const spt_petsc_pattern *pattern, const spt_csr *csr) {
    return pattern->row_ptr != NULL && pattern->rows == csr->rows && pattern->cols == csr->cols &&
           are_equal(pattern->row_ptr, csr->row_ptr, csr->rows + 1) &&
           are_equal(pattern->col_idx, csr->col_idx, csr->nnz);
}

PetscErrorCode spt_petsc_pattern_free(spt_petsc_pattern *pattern) {
    return PetscFree2(pattern->row_ptr, pattern->col_idx);
}

spt_csr spt_petsc_pattern_csr(const spt_petsc_pattern *pattern) {
    return (spt_csr){.rows = pattern->rows,
                     .cols = pattern->cols,
                     .nnz = pattern->row_ptr[pattern->rows],
                     .row_ptr = pattern->row_ptr,
                     .col_idx = pattern->col_idx,
                     .value_type = SPT_PETSC_VALUE_TYPE,
                     .index_type = SPT_PETSC_INDEX_TYPE};
}

PetscErrorCode spt_petsc_has_pattern(Mat a, const spt_petsc_pattern *pattern, bool *has) {
    *has = spt_petsc_is_assembled_csr(a);
    if (*has) {
        spt_csr csr;
        PetscCall(spt_petsc_csr_of(a, &csr));
        *has = spt_petsc_pattern_matches(pattern, &csr);
    }
    return PETSC_SUCCESS;
}
