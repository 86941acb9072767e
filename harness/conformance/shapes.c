#include "harness/conformance/shapes.h"

#include <stdlib.h>
#include <string.h>

int32_t spt_draw(uint64_t stream, int64_t index, int64_t count) {
    return (int32_t)(spt_mix(spt_mix(stream) + (uint64_t)index) % (uint64_t)count);
}

/* Row lengths. */

static int32_t constant(const spt_shape *s, int32_t row) {
    (void)row;
    return s->size;
}

static int32_t up_to(const spt_shape *s, int32_t row) { return spt_draw(1, row, s->size + 1); }

static int32_t counting(const spt_shape *s, int32_t row) { return row % s->size; }

static int32_t power_law(const spt_shape *s, int32_t row) {
    return s->size / (1 + spt_draw(2, row, s->rows)) + spt_draw(3, row, 3);
}

/* Two neighbours and one alone, among short rows. */
static int32_t few_huge(const spt_shape *s, int32_t row) {
    return row == 5 || row == 6 || row == s->rows - 2 ? s->size : 2;
}

/* Long runs of empty rows at both ends and in between. */
static int32_t islands(const spt_shape *s, int32_t row) {
    return row % 2500 >= 2200 && row % 2500 < 2240 ? spt_draw(4, row, s->size) : 0;
}

/* A band, and now and then an entry off it. */
static int32_t band_and_strays(const spt_shape *s, int32_t row) { return s->size + (row % 9 == 0); }

/* Three blocks a row, but for one block row that is nearly dense. */
static int32_t block_lengths(const spt_shape *s, int32_t row) {
    return (row / s->size == 7 ? s->cols / s->size - 1 : 3) * s->size;
}

/* Columns. They rise strictly, unless their names say otherwise. */

/* The k-th of `count`, drawn from its own stretch of [0, range). */
static int32_t stratified(uint64_t stream, int32_t k, int32_t count, int32_t range) {
    const int64_t first = (int64_t)k * range / count;
    return (int32_t)first + spt_draw(stream, k, (int64_t)(k + 1) * range / count - first);
}

static int32_t scattered(const spt_shape *s, int32_t row, int32_t k, int32_t length) {
    return stratified(100 + (uint64_t)row, k, length, s->cols);
}

static int32_t banded(const spt_shape *s, int32_t row, int32_t k, int32_t length) {
    return (int32_t)spt_max(spt_min(row - length / 2, s->cols - length), 0) + k;
}

static int32_t holey_band(const spt_shape *s, int32_t row, int32_t k, int32_t length) {
    return banded(s, row, 0, 2 * s->size) + stratified((uint64_t)row, k, length, 2 * s->size);
}

static int32_t strayed(const spt_shape *s, int32_t row, int32_t k, int32_t length) {
    (void)length;
    return k < s->size ? row + k : row + s->size + spt_draw(5, row, s->cols - row - s->size);
}

/* Eight distant bands in the upper rows, which narrow columns just cover, and nine below. */
static int32_t distant_bands(const spt_shape *s, int32_t row, int32_t k, int32_t length) {
    const int bands = row < s->rows / 2 ? 8 : 9;
    return k * bands / length * 20000 + row * 20 + k;
}

static int32_t falling(const spt_shape *s, int32_t row, int32_t k, int32_t length) {
    return banded(s, row, length - 1 - k, length);
}

static int32_t blocked(const spt_shape *s, int32_t row, int32_t k, int32_t length) {
    const int32_t edge = s->size;
    const int32_t block =
        stratified((uint64_t)(row / edge), k / edge, length / edge, (s->cols + edge - 1) / edge);
    return (int32_t)spt_min(block * edge + k % edge, s->cols - 1);
}

/* The same, moved up and left by two. What falls off the left repeats column 0. */
static int32_t shifted_lengths(const spt_shape *s, int32_t row) {
    return block_lengths(s, row + 2);
}

static int32_t shifted(const spt_shape *s, int32_t row, int32_t k, int32_t length) {
    return (int32_t)spt_max(blocked(s, row + 2, k, length) - 2, 0);
}

static int32_t jumbled(const spt_shape *s, int32_t row, int32_t k, int32_t length) {
    (void)length;
    return spt_draw(200 + (uint64_t)row, k, s->cols);
}

static int32_t jumbled_band(const spt_shape *s, int32_t row, int32_t k, int32_t length) {
    (void)length;
    return banded(s, row, spt_draw(300 + (uint64_t)row, k, 4), 4);
}

/* Symmetric patterns: a band of `size` blocks of 3 on each side, cut off at the matrix's edges. */

static int32_t band_start(const spt_shape *s, int32_t row) {
    return (int32_t)spt_max(row / 3 - s->size, 0) * 3;
}

static int32_t cut_band_length(const spt_shape *s, int32_t row) {
    return (int32_t)spt_min(((int64_t)row / 3 + s->size + 1) * 3, s->cols) - band_start(s, row);
}

static int32_t cut_band(const spt_shape *s, int32_t row, int32_t k, int32_t length) {
    (void)length;
    return band_start(s, row) + k;
}

/* The same after a first unknown that is coupled to all others. */

static int32_t bordered_length(const spt_shape *s, int32_t row) {
    spt_shape inner = *s;
    inner.cols--;
    return row == 0 ? s->cols : 1 + cut_band_length(&inner, row - 1);
}

static int32_t bordered(const spt_shape *s, int32_t row, int32_t k, int32_t length) {
    (void)length;
    return row == 0 || k == 0 ? k : band_start(s, row - 1) + k;
}

/* Classes of values. */

static int32_t mirrored(int32_t row, int32_t col) {
    return (int32_t)(spt_max(row, col) * 1000 + spt_min(row, col));
}

static int32_t layered(int32_t row, int32_t col) { return row / 100 * 1000 + col - row; }

const spt_shape spt_shapes[] = {
    {"0 x 0", 0, 0, constant, banded, 0, NULL},
    {"3 x 0", 3, 0, constant, banded, 0, NULL},
    {"no entries", 70, 9, constant, banded, 0, NULL},
    {"1 x 1", 1, 1, constant, banded, 1, NULL},
    {"1 x n", 1, 840, constant, scattered, 700, NULL},
    {"n x 1", 1500, 1, up_to, banded, 1, NULL},
    {"whole tiles", 96, 64, constant, scattered, 32, NULL},
    {"dense", 42, 60, constant, banded, 60, NULL},
    {"band", 840, 840, constant, banded, 5, NULL},
    {"band with holes", 777, 790, up_to, holey_band, 20, NULL},
    {"band with strays", 700, 900, band_and_strays, strayed, 4, NULL},
    {"every length", 300, 400, counting, scattered, 150, NULL},
    {"scattered", 5000, 3000, up_to, scattered, 9, NULL},
    {"sparser than 16 bits reach", 90, 300000, up_to, scattered, 5, NULL},
    {"power law", 2000, 6000, power_law, scattered, 5000, NULL},
    {"huge rows", 600, 70000, few_huge, scattered, 17000, NULL},
    {"mostly empty", 9000, 500, islands, scattered, 70, NULL},
    {"distant bands", 200, 170000, constant, distant_bands, 18, NULL},
    {"blocks of 2", 400, 3000, block_lengths, blocked, 2, NULL},
    {"blocks of 3, cut short", 301, 1001, block_lengths, blocked, 3, NULL},
    {"blocks of 5", 200, 600, block_lengths, blocked, 5, NULL},
    {"blocks of 6", 120, 240, block_lengths, blocked, 6, NULL},
    {"blocks of 7", 140, 210, block_lengths, blocked, 7, NULL},
    {"blocks of 8", 160, 320, block_lengths, blocked, 8, NULL},
    {"unsorted without repeats", 240, 240, constant, falling, 6, NULL},
    {"more repeats than places", 6, 4, constant, jumbled, 9, NULL},
    {"unsorted with repeats", 200, 60, up_to, jumbled, 50, NULL},
    {"unsorted band with repeats", 500, 500, up_to, jumbled_band, 9, NULL},
    {"symmetric blocks", 401, 401, cut_band_length, cut_band, 2, mirrored},
    {"layered coefficients", 500, 500, constant, banded, 7, layered},
    {"shifted blocks of 5", 204, 304, shifted_lengths, shifted, 5, NULL},
    {"symmetric blocks after a multiplier", 300, 300, bordered_length, bordered, 2, mirrored},
    {NULL, 0, 0, NULL, NULL, 0, NULL},
};

spt_matrix spt_shape_matrix(const spt_shape *s) {
    int64_t nnz = 0;
    for (int32_t row = 0; row < s->rows; row++) {
        nnz += s->length(s, row);
    }
    spt_matrix matrix;
    if (spt_matrix_alloc(&matrix, s->rows, s->cols, nnz, SPT_F64) != SPT_OK) {
        abort();
    }
    matrix.row_ptr[0] = 0;
    for (int32_t row = 0; row < s->rows; row++) {
        const int32_t length = s->length(s, row);
        for (int32_t k = 0; k < length; k++) {
            const int32_t e = matrix.row_ptr[row] + k;
            matrix.col_idx[e] = s->column(s, row, k, length);
            ((double *)matrix.values)[e] =
                s->value_class != NULL ? s->value_class(row, matrix.col_idx[e]) : 1;
        }
        matrix.row_ptr[row + 1] = matrix.row_ptr[row] + length;
    }
    return matrix;
}

bool spt_has_value_classes(const spt_matrix *given) {
    const size_t bytes = (size_t)spt_value_bytes(given->type);
    return given->nnz > 1 && memcmp(given->values, (const char *)given->values + bytes,
                                    (size_t)(given->nnz - 1) * bytes) != 0;
}

int64_t spt_value_class(const spt_matrix *given, int64_t e) {
    const spt_number number = spt_value_get(given->type, given->values, e);
    uint64_t bits = 0;
    memcpy(&bits, &number.re, sizeof bits);
    return (int64_t)(spt_mix(bits) >> 1);
}
