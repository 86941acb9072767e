#include "kernels/codes/sample.h"

#include <math.h>

#include "kernels/codes/sample_loops.h"
#include "kernels/common/symmetry_loops.h"

enum {
    SAMPLES = 1024,
    MIN_ENTRIES_A_FACTOR = 6, /* twice the values that its pass moves */
    MIN_STRETCH = 256
};

/* Stretches this long have about 32 pairs of entries in one column, if the columns are random. */
static spt_status sample_columns(spt_workspace *memory, value_sampling *s) {
    s->stretch = (int32_t)spt_min((int64_t)sqrt(s->pattern.cols) + MIN_STRETCH,
                                  s->pattern.nnz / SAMPLE_STRETCHES);
    const int64_t entries = (int64_t)s->stretch * SAMPLE_STRETCHES;
    s->table_size = 2 << spt_ceil_log2(entries);
    SPT_TRY(spt_take_counters(memory, &s->last, s->table_size));
    SPT_TRY(sample_note_column(memory->device, s, entries));
    SPT_TRY(sample_match_column(memory->device, s, entries));
    spt_give_back(memory, s->last);
    return SPT_OK;
}

static spt_status sample_coding(spt_workspace *memory, const value_sampling *s) {
#if SPT_HAVE_CUDA
    spt_encoder encoder = {.type = s->type, .max_code_bytes = (int)spt_value_bytes(s->type) / 2};
    encoder.learned = &s->tally->learned;
    SPT_TRY(spt_take_bytes(memory, SPT_SCRATCH, (void *)&encoder.dictionary,
                           SPT_DICTIONARY_ROOM * spt_value_bytes(s->type)));
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, encoder.index, SPT_DICTIONARY_PLACES));
    SPT_TRY(spt_learn_coding_cuda(memory->device, &encoder, s->values, s->pattern.nnz));
    spt_give_back(memory, encoder.dictionary);
    spt_give_back(memory, encoder.index);
#else
    (void)memory;
    (void)s;
#endif
    return SPT_OK;
}

/* A look-up costs more the more lines of the dictionary a warp reads. */
static int32_t gain_bytes(const spt_learned_coding *learned, spt_value_type type) {
    enum { NEAR_LOOKUP_BYTES = 2, FAR_LOOKUP_BYTES = 4 };
    const bool has_one_value = learned->coding == SPT_CODES_8 && !learned->has_second_value;
    const spt_coding coding = has_one_value ? SPT_ONE_VALUE : (spt_coding)learned->coding;
    const int lookup_bytes =
        learned->far_tests <= SPT_CODING_TESTS / 4 ? NEAR_LOOKUP_BYTES : FAR_LOOKUP_BYTES;
    return (int32_t)spt_value_bytes(type) - spt_code_bytes(coding, type) -
           (spt_code_count(coding) > 1 ? lookup_bytes : 0);
}

spt_status spt_sample_values(spt_workspace *memory, const spt_matrix *matrix, unsigned questions,
                             spt_value_features *found) {
    const int32_t max_factors =
        (questions & SPT_ASK_FACTORS) != 0 ? matrix->nnz / MIN_ENTRIES_A_FACTOR : 0;
    value_sampling s = {.pattern = spt_pattern_of(matrix),
                        .type = matrix->type,
                        .values = matrix->values,
                        .asks_symmetry =
                            (questions & SPT_ASK_SYMMETRY) != 0 && matrix->rows == matrix->cols,
                        .asks_repeats = (questions & SPT_ASK_REPEATS) != 0,
                        .samples = (int32_t)spt_min(matrix->nnz, SAMPLES)};
    value_tally tally;
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, s.tally, 1));
    SPT_TRY(SPT_FILL(memory->device, s.tally, 0, 1));
    SPT_TRY(sample_value(memory->device, &s, s.samples));
    SPT_TRY(matrix->cols <= max_factors ? sample_columns(memory, &s) : SPT_OK);
    SPT_TRY((questions & SPT_ASK_CODING) != 0 ? sample_coding(memory, &s) : SPT_OK);
    SPT_TRY(SPT_READ(memory->device, tally, s.tally));
    spt_give_back(memory, s.tally);
    /* Zeros alone are a placeholder, which says nothing of symmetry. */
    *found = (spt_value_features){
        .coding = tally.learned.coding,
        .gain_bytes = gain_bytes(&tally.learned, matrix->type),
        .has_row_factors = matrix->rows <= max_factors && !tally.has_uneven_row,
        .has_column_factors = tally.has_even_column && !tally.has_uneven_column,
        .is_symmetric =
            tally.has_nonzero_image && !(tally.has_unequal_image && tally.has_unconjugate_image),
        .repeat_share = (double)tally.repeats / fmax(tally.followed, 1)};
    return SPT_OK;
}

/* A few pinned rows escape a sample. Finding them takes one pass, and converting takes dozens. */
static spt_status check_every_image(spt_workspace *memory, const spt_matrix *matrix) {
    uint64_t sums[MIRROR_SUMS][2];
    mirror_checksum job = {.matrix = *matrix};
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, job.sums, MIRROR_SUMS));
    SPT_TRY(SPT_FILL(memory->device, job.sums, 0, MIRROR_SUMS));
    SPT_TRY(mirror_sum_lane(memory->device, &job,
                            spt_round_up(spt_ceil_div(matrix->nnz, MIRROR_STEPS), MIRROR_LANES)));
    SPT_TRY(spt_device_read(memory->device, sums, job.sums, sizeof sums));
    spt_give_back(memory, job.sums);
    for (int at = 1; at < MIRROR_SUMS; at++) {
        sums[0][0] += sums[at][0];
        sums[0][1] += sums[at][1];
    }
    SPT_CHECK(sums[0][0] == 0 || sums[0][1] == 0, SPT_ERROR_DECLINED,
              "the matrix is neither symmetric nor Hermitian, though most of it is");
    return SPT_OK;
}

spt_status spt_check_symmetric(spt_instance *instance, const spt_matrix *matrix) {
    spt_value_features found;
    SPT_CHECK(matrix->rows == matrix->cols, SPT_ERROR_DECLINED, "the matrix is not square");
    SPT_TRY(spt_sample_values(&instance->memory, matrix, SPT_ASK_SYMMETRY, &found));
    SPT_CHECK(
        found.is_symmetric, SPT_ERROR_DECLINED,
        "the matrix is neither symmetric nor Hermitian, or has only zeros beside its diagonal");
    return instance->device->kind == SPT_CUDA ? check_every_image(&instance->memory, matrix)
                                              : SPT_OK;
}

spt_status spt_check_repeats(spt_instance *instance, const spt_matrix *matrix) {
    spt_value_features found;
    SPT_TRY(spt_sample_values(&instance->memory, matrix, SPT_ASK_REPEATS, &found));
    SPT_CHECK(found.repeat_share >= 0.5, SPT_ERROR_DECLINED,
              "only %.0f%% of the entries equal the next on their diagonal",
              100 * found.repeat_share);
    return SPT_OK;
}
