#include "selector/features.h"

#include <math.h>

#include "core/workspace.h"
#include "selector/features_steps.h"

/* Gives a share to about one in a hundred, for a few dozen dependent loads a sample. */
enum { MOST_SAMPLES = 2048 };

static int64_t samples_of(const spt_matrix *matrix) { return spt_min(matrix->nnz, MOST_SAMPLES); }

static spt_status count(spt_workspace *memory, const spt_matrix *matrix, spt_tally *tally) {
    spt_device *device = memory->device;
    feature_count job = {*matrix, spt_batches_for(device, matrix->rows), samples_of(matrix), NULL};
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, job.tally, 1));
    SPT_TRY(SPT_FILL(device, job.tally, 0, 1));
    SPT_TRY(count_row_lengths(device, &job, spt_batch_count(job.rows)));
    SPT_TRY(count_sampled_entry(device, &job, job.samples));
    return SPT_READ(device, *tally, job.tally);
}

static double ratio(uint64_t part, int64_t whole) {
    return whole > 0 ? (double)part / (double)whole : 0;
}

/* 0 if there are more diagonals than the sample can count. */
static double diagonal_fill(const spt_matrix *matrix, const spt_tally *tally) {
    int64_t diagonals = 0;
    for (int slot = 0; slot < SPT_DIAGONAL_SLOTS; slot++) {
        diagonals += tally->diagonal_seen[slot];
    }
    const double fill = ratio((uint64_t)matrix->nnz, matrix->rows * diagonals);
    return diagonals <= MOST_SAMPLES / 4 ? fmin(1, fill) : 0;
}

spt_status spt_features_of(spt_device *device, const spt_matrix *matrix, spt_features *features) {
    spt_tally tally;
    spt_workspace memory = {.device = device};
    const spt_status status = count(&memory, matrix, &tally);
    spt_workspace_free(&memory);
    SPT_TRY(status);
    const int64_t rows = matrix->rows;
    const int64_t samples = samples_of(matrix);
    const int64_t bytes =
        spt_matrix_bytes(matrix) + (rows + matrix->cols) * spt_value_bytes(matrix->type);
    const double mean = ratio((uint64_t)matrix->nnz, rows);
    *features = (spt_features){
        .rows = rows,
        .cols = matrix->cols,
        .nnz = matrix->nnz,
        .bytes = bytes,
        .cache_load = ratio((uint64_t)bytes, device->cache_bytes),
        .row_mean = mean,
        .row_variance = fmax(0, ratio(spt_total(tally.totals, SUM_SQUARES), rows) - mean * mean),
        .row_max = tally.row_max,
        .empty_rows = (int64_t)spt_total(tally.totals, SUM_EMPTY),
        .diagonal_share = ratio(spt_total(tally.totals, SUM_DIAGONAL), samples),
        .diagonal_fill = diagonal_fill(matrix, &tally),
        .block_share = ratio(spt_total(tally.totals, SUM_BLOCK), samples),
        .scattered_share = ratio(spt_total(tally.totals, SUM_SCATTERED), samples)};
    return SPT_OK;
}
