#include "selector/features.h"

#include <math.h>

#include "core/workspace.h"
#include "selector/groups_steps.h"

/* Gives a share to about one in a hundred, for a few dozen dependent loads a sample. */
enum { MOST_SAMPLES = 2048 };

static int64_t samples_of(const spt_matrix *matrix) { return spt_min(matrix->nnz, MOST_SAMPLES); }

/* Each of these samples looks at 32 rows. */
static int64_t group_samples_of(const spt_matrix *matrix) {
    return spt_min(matrix->nnz, MOST_SAMPLES / 4);
}

static spt_status count_groups(spt_workspace *memory, const spt_matrix *matrix, spt_tally *tally) {
    spt_device *device = memory->device;
    group_count job = {*matrix, group_samples_of(matrix), NULL, tally->group_sums};
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, job.around, job.samples));
    SPT_TRY(SPT_FILL(device, job.around, 0, job.samples));
    SPT_TRY(place_group_sample(device, &job, job.samples));
    SPT_TRY(count_surroundings(device, &job, job.samples * SPT_GROUP_ROWS));
    return sum_surroundings(device, &job, job.samples);
}

static spt_status count(spt_workspace *memory, const spt_matrix *matrix, spt_tally *tally) {
    spt_device *device = memory->device;
    feature_count job = {*matrix, spt_batches_for(device, matrix->rows), samples_of(matrix), NULL};
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, job.tally, 1));
    SPT_TRY(SPT_FILL(device, job.tally, 0, 1));
    SPT_TRY(count_row_lengths(device, &job, spt_batch_count(job.rows)));
    SPT_TRY(count_sampled_entry(device, &job, job.samples));
    SPT_TRY(count_groups(memory, matrix, job.tally));
    return SPT_READ(device, *tally, job.tally);
}

static double ratio(uint64_t part, int64_t whole) {
    return whole > 0 ? (double)part / (double)whole : 0;
}

static int64_t diagonals_seen(const spt_tally *tally) {
    int64_t diagonals = 0;
    for (int slot = 0; slot < SPT_DIAGONAL_SLOTS; slot++) {
        diagonals += tally->diagonal_seen[slot];
    }
    return diagonals;
}

/* 0 if there are more diagonals than the sample can count. */
static double diagonal_fill(const spt_matrix *matrix, int64_t diagonals) {
    const double fill = ratio((uint64_t)matrix->nnz, matrix->rows * diagonals);
    return diagonals <= MOST_SAMPLES / 4 ? fmin(1, fill) : 0;
}

static void describe_groups(const uint64_t *sums, int64_t samples, spt_features *f) {
    const int64_t whole = samples * SPT_GROUP_ONE;
    f->long_share = ratio(sums[GROUP_LONG], whole);
    f->unsorted_share = ratio(sums[GROUP_UNSORTED], whole);
    f->length_bits = ratio(sums[GROUP_LENGTH_BITS], whole);
    f->distance_bits = ratio(sums[GROUP_DISTANCE_BITS], whole);
    f->group_slots = ratio(sums[GROUP_SLOTS], whole);
    f->group_diagonals = ratio(sums[GROUP_DIAGONALS], whole);
    f->group_sectors = ratio(sums[GROUP_SECTORS], whole);
    f->group_lines = ratio(sums[GROUP_LINES], whole);
    f->group_step_lines = ratio(sums[GROUP_STEP_LINES], whole);
    f->group_range_bits = ratio(sums[GROUP_RANGE_BITS], whole);
    f->group_span_bits = ratio(sums[GROUP_SPAN_BITS], whole);
    for (int at = 0; at < SPT_EDGES; at++) {
        const int64_t edge = SPT_FIRST_EDGE + at;
        const int64_t slots = edge * edge * (int64_t)sums[GROUP_BLOCKS + at];
        f->block_fill[at] = fmin(1, ratio((uint64_t)whole, slots));
    }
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
    const int64_t diagonals = diagonals_seen(&tally);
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
        .diagonal_fill = diagonal_fill(matrix, diagonals),
        .diagonals_seen = diagonals,
        .block_share = ratio(spt_total(tally.totals, SUM_BLOCK), samples),
        .scattered_share = ratio(spt_total(tally.totals, SUM_SCATTERED), samples)};
    describe_groups(tally.group_sums, group_samples_of(matrix), features);
    return SPT_OK;
}

spt_named_features spt_features_by_name(const spt_features *features) {
    const spt_features *f = features;
    return (spt_named_features){{
        {"rows", (double)f->rows},
        {"cols", (double)f->cols},
        {"nnz", (double)f->nnz},
        {"row_mean", f->row_mean},
        {"row_variance", f->row_variance},
        {"row_max", (double)f->row_max},
        {"empty_rows", (double)f->empty_rows},
        {"diagonal_share", f->diagonal_share},
        {"diagonal_fill", f->diagonal_fill},
        {"block_share", f->block_share},
        {"scattered_share", f->scattered_share},
        {"diagonals_seen", (double)f->diagonals_seen},
        {"long_share", f->long_share},
        {"unsorted_share", f->unsorted_share},
        {"length_bits", f->length_bits},
        {"distance_bits", f->distance_bits},
        {"group_slots", f->group_slots},
        {"group_diagonals", f->group_diagonals},
        {"group_sectors", f->group_sectors},
        {"group_lines", f->group_lines},
        {"group_step_lines", f->group_step_lines},
        {"group_range_bits", f->group_range_bits},
        {"group_span_bits", f->group_span_bits},
        {"block_fill_2", f->block_fill[0]},
        {"block_fill_3", f->block_fill[1]},
        {"block_fill_4", f->block_fill[2]},
        {"block_fill_5", f->block_fill[3]},
        {"block_fill_6", f->block_fill[4]},
        {"block_fill_7", f->block_fill[5]},
        {"block_fill_8", f->block_fill[6]},
    }};
}
