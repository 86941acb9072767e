#include "runtime/selector/features.h"

#include <math.h>

#include "core/workspace.h"
#include "runtime/selector/features_loops.h"
#include "runtime/selector/groups_loops.h"

/* Gives a share to about one in a hundred, for a few dozen dependent loads a sample. */
enum { MAX_SAMPLES = 2048 };

/* A sample costs a CPU as much as a product spends on this many entries. With fewer than the least
 * number, blocks and diagonals would be missed too often. */
enum { ENTRIES_A_SAMPLE = 1200, MIN_SAMPLES = 256 };

/* Each of these samples looks at 32 rows. */
static int64_t group_samples_of(const spt_matrix *matrix, int64_t max_samples) {
    return spt_min(matrix->nnz, max_samples / 4);
}

static spt_status count_groups(spt_workspace *memory, const spt_matrix *matrix, int64_t max_samples,
                               spt_tally *tally) {
    spt_device *device = memory->device;
    group_count job = {*matrix, group_samples_of(matrix, max_samples), NULL, NULL,
                       tally->group_sums};
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, job.around, job.samples));
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, job.patches, job.samples));
    SPT_TRY(SPT_FILL(device, job.around, 0, job.samples));
    SPT_TRY(place_group_sample(device, &job, job.samples));
    SPT_TRY(count_surroundings(device, &job, job.samples * SPT_GROUP_ROWS));
    SPT_TRY(spt_grids_count(device, job.patches, job.samples, &tally->grids));
    return sum_surroundings(device, &job, job.samples);
}

static spt_status count(spt_workspace *memory, const spt_matrix *matrix, int64_t max_samples,
                        spt_tally *tally) {
    spt_device *device = memory->device;
    feature_count job = {*matrix, spt_batches_for(device, matrix->rows),
                         spt_min(matrix->nnz, max_samples), NULL};
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, job.tally, 1));
    SPT_TRY(SPT_FILL(device, job.tally, 0, 1));
    SPT_TRY(count_row_lengths(device, &job, spt_batch_count(job.rows)));
    SPT_TRY(count_sampled_entry(device, &job, job.samples));
    SPT_TRY(count_groups(memory, matrix, max_samples, job.tally));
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
static double diagonal_fill(const spt_matrix *matrix, int64_t diagonals, int64_t max_samples) {
    const double fill = ratio((uint64_t)matrix->nnz, matrix->rows * diagonals);
    return diagonals <= max_samples / 4 ? fmin(1, fill) : 0;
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
}

static double block_fill(const spt_grid_counts *grids, int64_t samples, int edge, int shift) {
    const int64_t slots = (int64_t)grids->blocks[edge][shift] * edge * edge;
    return fmin(1, ratio((uint64_t)samples * SPT_WHOLE_BLOCK, slots));
}

/* Among loose blocks, the best of several shifts would only be the sample's luckiest. The kernels
 * ask less of a shift, so they find every grid that is reported here. */
static const double min_shift_gain = 1.1;
static const double min_shifted_fill = 0.8;

static void describe_blocks(const spt_grid_counts *grids, int64_t samples, spt_features *f) {
    for (int edge = SPT_FIRST_EDGE; edge <= SPT_LAST_EDGE; edge++) {
        const int shift = spt_best_shift(grids, edge, min_shift_gain);
        const double fill = block_fill(grids, samples, edge, shift);
        f->block_fill[edge - SPT_FIRST_EDGE] =
            fill >= min_shifted_fill ? fill : block_fill(grids, samples, edge, 0);
    }
}

void spt_features_set_problem(spt_features *features, const spt_problem *problem) {
    const spt_matrix shape = {.rows = (int32_t)features->rows,
                              .nnz = (int32_t)features->nnz,
                              .type = problem->matrix.type};
    const int64_t column_bytes = (features->rows + features->cols) * spt_value_bytes(shape.type);
    features->op = problem->op;
    features->isa = problem->device->isa;
    features->threads = problem->device->processors;
    features->type = shape.type;
    features->is_complex = spt_is_complex(shape.type);
    features->value_bytes = spt_value_bytes(shape.type);
    features->width = 1;
    if (problem->op->add_features != NULL) {
        problem->op->add_features(&problem->arguments, features);
    }
    features->bytes = spt_matrix_bytes(&shape) + features->width * column_bytes;
    features->cache_load = ratio((uint64_t)features->bytes, problem->device->cache_bytes);
}

spt_status spt_features_of(spt_device *device, const spt_matrix *matrix, spt_features *features) {
    const spt_problem problem = {.op = SPT_SPMV, .device = device, .matrix = *matrix};
    return spt_features_of_problem(&problem, features);
}

static spt_status sample(const spt_problem *problem, int64_t max_samples, spt_features *features) {
    spt_device *device = problem->device;
    const spt_matrix *matrix = &problem->matrix;
    spt_tally tally;
    spt_workspace memory = {.device = device};
    const spt_status status = count(&memory, matrix, max_samples, &tally);
    spt_workspace_free(&memory);
    SPT_TRY(status);
    const int64_t rows = matrix->rows;
    const int64_t samples = spt_min(matrix->nnz, max_samples);
    const double mean = ratio((uint64_t)matrix->nnz, rows);
    const int64_t diagonals = diagonals_seen(&tally);
    *features = (spt_features){
        .rows = rows,
        .cols = matrix->cols,
        .nnz = matrix->nnz,
        .row_mean = mean,
        .row_variance = fmax(0, ratio(spt_total(tally.totals, SUM_SQUARES), rows) - mean * mean),
        .row_max = tally.row_max,
        .empty_rows = (int64_t)spt_total(tally.totals, SUM_EMPTY),
        .diagonal_share = ratio(spt_total(tally.totals, SUM_DIAGONAL), samples),
        .diagonal_fill = diagonal_fill(matrix, diagonals, max_samples),
        .diagonals_seen = diagonals,
        .block_share = ratio(spt_total(tally.totals, SUM_BLOCK), samples),
        .scattered_share = ratio(spt_total(tally.totals, SUM_SCATTERED), samples)};
    spt_features_set_problem(features, problem);
    describe_groups(tally.group_sums, group_samples_of(matrix, max_samples), features);
    describe_blocks(&tally.grids, group_samples_of(matrix, max_samples), features);
    return SPT_OK;
}

spt_status spt_features_of_problem(const spt_problem *problem, spt_features *features) {
    return sample(problem, MAX_SAMPLES, features);
}

spt_status spt_features_for_calls(const spt_problem *problem, int64_t calls,
                                  spt_features *features) {
    /* Sampling takes about a hundredth of the calls' time, and no more than three products do. */
    enum { SHARE = 100, MAX_CALLS = 300 };
    if (problem->op->offers_go_by_size) {
        const spt_matrix *a = &problem->matrix;
        *features = (spt_features){.rows = a->rows, .cols = a->cols, .nnz = a->nnz};
        spt_features_set_problem(features, problem);
        return SPT_OK;
    }
    if (problem->device->kind != SPT_CPU) {
        return sample(problem, MAX_SAMPLES, features);
    }
    if (calls == 1) { /* which keeps the CSR, whatever a sample says */
        return sample(problem, 0, features);
    }
    const int64_t counted = calls == 0 ? MAX_CALLS : spt_min(calls, MAX_CALLS);
    const int64_t affordable = counted * problem->matrix.nnz / SHARE / ENTRIES_A_SAMPLE;
    return sample(problem, spt_min(spt_max(affordable, MIN_SAMPLES), MAX_SAMPLES), features);
}

#define WHOLE(name) {#name, offsetof(spt_features, name), true}
#define REAL(name) {#name, offsetof(spt_features, name), false}
#define FILL(edge)                                                                                 \
    {"block_fill_" #edge, offsetof(spt_features, block_fill[(edge) - SPT_FIRST_EDGE]), false}

static const struct {
    const char *name;
    size_t offset;
    bool is_whole;
} fields[] = {
    WHOLE(rows),
    WHOLE(cols),
    WHOLE(nnz),
    REAL(row_mean),
    REAL(row_variance),
    WHOLE(row_max),
    WHOLE(empty_rows),
    REAL(diagonal_share),
    REAL(diagonal_fill),
    REAL(block_share),
    REAL(scattered_share),
    WHOLE(diagonals_seen),
    REAL(long_share),
    REAL(unsorted_share),
    REAL(length_bits),
    REAL(distance_bits),
    REAL(group_slots),
    REAL(group_diagonals),
    REAL(group_sectors),
    REAL(group_lines),
    REAL(group_step_lines),
    REAL(group_range_bits),
    REAL(group_span_bits),
    FILL(2),
    FILL(3),
    FILL(4),
    FILL(5),
    FILL(6),
    FILL(7),
    FILL(8),
};
_Static_assert(SPT_COUNT(fields) == SPT_NAMED_FEATURES, "every name has its field");

spt_named_features spt_features_by_name(const spt_features *features) {
    spt_named_features named;
    for (int at = 0; at < SPT_NAMED_FEATURES; at++) {
        const void *field = (const char *)features + fields[at].offset;
        named.items[at].name = fields[at].name;
        named.items[at].value =
            fields[at].is_whole ? (double)*(const int64_t *)field : *(const double *)field;
    }
    return named;
}

spt_features spt_features_from_names(const spt_named_features *named) {
    spt_features features = {0};
    for (int at = 0; at < SPT_NAMED_FEATURES; at++) {
        void *field = (char *)&features + fields[at].offset;
        if (fields[at].is_whole) {
            *(int64_t *)field = (int64_t)named->items[at].value;
        } else {
            *(double *)field = named->items[at].value;
        }
    }
    return features;
}
