#include "tests/api/fixture.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#if SPT_HAVE_CUDA
#include <cuda_runtime_api.h>

bool has_gpu(void) {
    int count = 0;
    return cudaGetDeviceCount(&count) == cudaSuccess && count > 0;
}

void *gpu_alloc(size_t bytes) {
    void *memory = NULL;
    assert_int_equal(cudaMalloc(&memory, bytes), cudaSuccess);
    return memory;
}

void gpu_free(void *memory) { assert_int_equal(cudaFree(memory), cudaSuccess); }

static void gpu_copy(void *to, const void *from, size_t bytes) {
    assert_int_equal(cudaDeviceSynchronize(), cudaSuccess);
    assert_int_equal(cudaMemcpy(to, from, bytes, cudaMemcpyDefault), cudaSuccess);
    assert_int_equal(cudaDeviceSynchronize(), cudaSuccess);
}
#else
bool has_gpu(void) { return false; }
void *gpu_alloc(size_t bytes) { return malloc(bytes); }
void gpu_free(void *memory) { free(memory); }
static void gpu_copy(void *to, const void *from, size_t bytes) { memcpy(to, from, bytes); }
#endif

const spelling usual = {SPT_F64, SPT_I32, 0, SPT_HOST};

void check_status(spt_status got, spt_status wanted, const char *words, const char *file,
                  int line) {
    if (got != wanted || strstr(spt_last_error(), words) == NULL) {
        print_error("wanted status %d with '%s'; got %d with '%s'\n", wanted, words, got,
                    got == SPT_OK ? "" : spt_last_error());
        _fail(file, line);
    }
}

int set_up(void **state) {
    fixture *f = calloc(1, sizeof *f);
    if (f == NULL) {
        return -1;
    }
    f->device = *state;
    f->on_gpu = strcmp(f->device, "cpu") != 0;
    *state = f;
    const char *folder = getenv("TMPDIR");
    (void)snprintf(f->folder, sizeof f->folder, "%s/sparsetune-XXXXXX",
                   folder != NULL ? folder : "/tmp");
    assert_non_null(mkdtemp(f->folder));
    (void)snprintf(f->path, sizeof f->path, "%s/file", f->folder);
    write_file(f->path, "");
    assert_int_equal(unsetenv("SPARSETUNE_PROFILE"), 0);
    if (!f->on_gpu || has_gpu()) {
        assert_ok(spt_context_create(&f->context, f->device));
    }
    return 0;
}

int tear_down(void **state) {
    fixture *f = *state;
    spt_context_destroy(f->context);
    for (int at = 0; at < f->block_count; at++) {
        (f->blocks[at].on_gpu ? gpu_free : free)(f->blocks[at].memory);
    }
    (void)unlink(f->path);
    const int left_files = rmdir(f->folder);
    free(f);
    return left_files;
}

fixture *begin(void **state) {
    fixture *f = *state;
    if (f->context == NULL) {
        skip();
    }
    return f;
}

static void *block(fixture *f, bool on_gpu, size_t bytes) {
    assert_true(f->block_count < MAX_BLOCKS);
    bytes += bytes == 0;
    void *memory = on_gpu ? gpu_alloc(bytes) : calloc(1, bytes);
    if (memory == NULL) {
        abort();
    }
    f->blocks[f->block_count].memory = memory;
    f->blocks[f->block_count++].on_gpu = on_gpu;
    return memory;
}

void *host_buffer(fixture *f, size_t bytes) { return block(f, false, bytes); }

void overwrite(const fixture *f, spt_location location, void *to, const void *host, size_t bytes) {
    if (f->on_gpu && location == SPT_DEVICE) {
        gpu_copy(to, host, bytes);
    } else {
        memcpy(to, host, bytes);
    }
}

void *copy_to(fixture *f, spt_location location, const void *host, size_t bytes) {
    void *copy = block(f, f->on_gpu && location == SPT_DEVICE, bytes);
    overwrite(f, location, copy, host, bytes);
    return copy;
}

void *download(fixture *f, const void *from, size_t bytes) {
    void *copy = host_buffer(f, bytes);
    overwrite(f, SPT_DEVICE, copy, from, bytes);
    return copy;
}

static int32_t random_below(uint64_t *seed, int32_t limit) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (int32_t)((*seed >> 33) % (uint64_t)limit);
}

typedef double pair[2];

/* Parts from -3 to 3, but never 0. */
static pair *random_pairs(fixture *f, int64_t count, uint64_t seed) {
    pair *pairs = host_buffer(f, (size_t)count * sizeof *pairs);
    for (int64_t at = 0; at < 2 * count; at++) {
        const int32_t number = random_below(&seed, 6) - 3;
        pairs[at / 2][at % 2] = number + (number >= 0);
    }
    return pairs;
}

static sample empty_sample(fixture *f, int32_t rows, int32_t cols, int32_t longest) {
    const int64_t room = (int64_t)rows * longest;
    return (sample){.rows = rows,
                    .cols = cols,
                    .row_ptr = host_buffer(f, ((size_t)rows + 1) * sizeof(int32_t)),
                    .col_idx = host_buffer(f, (size_t)room * sizeof(int32_t)),
                    .values = random_pairs(f, room, 1)};
}

sample random_sample(fixture *f, int32_t rows, int32_t cols, int32_t longest) {
    sample a = empty_sample(f, rows, cols, longest);
    uint64_t seed = 2;
    for (int32_t row = 0; row < rows; row++) {
        for (int32_t left = random_below(&seed, longest + 1); left > 0; left--) {
            a.col_idx[a.nnz++] = random_below(&seed, cols);
        }
        a.row_ptr[row + 1] = a.nnz;
    }
    return a;
}

sample banded_sample(fixture *f, int32_t block_rows, int32_t edge) {
    sample a = empty_sample(f, block_rows * edge, block_rows * edge, 3 * edge);
    for (int32_t row = 0; row < a.rows; row++) {
        for (int32_t col = (row / edge - 1) * edge; col < (row / edge + 2) * edge; col++) {
            if (col >= 0 && col < a.cols) {
                a.col_idx[a.nnz++] = col;
            }
        }
        a.row_ptr[row + 1] = a.nnz;
    }
    return a;
}

bool is_complex(spt_value_type type) { return type == SPT_C64 || type == SPT_C128; }
bool is_single(spt_value_type type) { return type == SPT_F32 || type == SPT_C64; }
static int parts_of(spt_value_type type) { return is_complex(type) ? 2 : 1; }

bool is_half(spt_value_type type) { return type == SPT_F16 || type == SPT_BF16; }
spt_value_type scalar_type(spt_value_type type) { return is_half(type) ? SPT_F32 : type; }

size_t value_size(spt_value_type type) {
    return is_half(type)
               ? 2
               : (size_t)parts_of(type) * (is_single(type) ? sizeof(float) : sizeof(double));
}

static int fraction_bits(spt_value_type type) { return type == SPT_F16 ? 10 : 7; }
static int bias_of(spt_value_type type) { return type == SPT_F16 ? 15 : 127; }

double half_value(spt_value_type type, uint16_t bits) {
    const int exponent = (bits & 0x7fff) >> fraction_bits(type);
    const double fraction = ldexp(bits % (1 << fraction_bits(type)), -fraction_bits(type));
    const double special = fraction == 0 ? INFINITY : NAN;
    const double size = exponent > 2 * bias_of(type) ? special
                        : exponent == 0 ? ldexp(fraction, 1 - bias_of(type))
                                        : ldexp(1 + fraction, exponent - bias_of(type));
    return bits >= 0x8000 ? -size : size;
}

uint16_t half_bits(spt_value_type type, double number) {
    if (number == 0) {
        return 0;
    }
    const int exponent = ilogb(number);
    const int significand = (int)rint(ldexp(fabs(number), fraction_bits(type) - exponent));
    return (uint16_t)((number < 0 ? 0x8000 : 0) +
                      ((exponent + bias_of(type) - 1) << fraction_bits(type)) + significand);
}

static void *typed(fixture *f, pair *pairs, int64_t count, spt_value_type type) {
    const int parts = parts_of(type);
    void *values = host_buffer(f, (size_t)count * value_size(type));
    for (int64_t at = 0; at < count * parts; at++) {
        if (is_half(type)) {
            ((uint16_t *)values)[at] = half_bits(type, pairs[at][0]);
        } else if (is_single(type)) {
            ((float *)values)[at] = (float)pairs[at / parts][at % parts];
        } else {
            ((double *)values)[at] = pairs[at / parts][at % parts];
        }
    }
    return values;
}

static void *spell_indices(fixture *f, const int32_t *indices, int64_t count, bool wide,
                           spelling how) {
    const size_t bytes = (size_t)count * (wide ? sizeof(int64_t) : sizeof(int32_t));
    void *spelled = host_buffer(f, bytes);
    for (int64_t at = 0; at < count; at++) {
        if (wide) {
            ((int64_t *)spelled)[at] = indices[at] + how.base;
        } else {
            ((int32_t *)spelled)[at] = indices[at] + how.base;
        }
    }
    return copy_to(f, how.location, spelled, bytes);
}

spt_csr spell(fixture *f, const sample *a, spelling how) {
    return (spt_csr){
        .rows = a->rows,
        .cols = a->cols,
        .nnz = a->nnz,
        .row_ptr = spell_indices(f, a->row_ptr, a->rows + 1, how.index_type != SPT_I32, how),
        .col_idx = spell_indices(f, a->col_idx, a->nnz, how.index_type == SPT_I64, how),
        .values = copy_to(f, how.location, typed(f, a->values, a->nnz, how.type),
                          (size_t)a->nnz * value_size(how.type)),
        .value_type = how.type,
        .index_type = how.index_type,
        .index_base = how.base,
        .location = how.location};
}

spt_plan *plan_for(fixture *f, const spt_csr *csr, const spt_options *options) {
    spt_plan *plan = NULL;
    assert_ok(spt_plan_create(&plan, f->context, csr, options));
    return plan;
}

/* sum += a b */
static void add_product(double *sum, const double *a, const double *b, spt_value_type type) {
    sum[0] += a[0] * b[0] - (is_complex(type) ? a[1] * b[1] : 0);
    sum[1] += a[0] * b[1] + a[1] * b[0];
}

product product_for(fixture *f, const sample *a, spt_value_type type) {
    pair alpha = {2, -1};
    pair beta = {-3, 2};
    pair *x = random_pairs(f, a->cols, 3);
    pair *before = random_pairs(f, a->rows, 4);
    pair *after = host_buffer(f, (size_t)a->rows * sizeof *after);
    for (int32_t row = 0; row < a->rows; row++) {
        pair sum = {0, 0};
        for (int32_t e = a->row_ptr[row]; e < a->row_ptr[row + 1]; e++) {
            add_product(sum, a->values[e], x[a->col_idx[e]], type);
        }
        add_product(after[row], alpha, sum, type);
        add_product(after[row], beta, before[row], type);
    }
    product p = {
        .alpha = typed(f, &alpha, 1, scalar_type(type)),
        .beta = typed(f, &beta, 1, scalar_type(type)),
        .x = copy_to(f, SPT_DEVICE, typed(f, x, a->cols, type), (size_t)a->cols * value_size(type)),
        .y_before = typed(f, before, a->rows, type),
        .y_after = typed(f, after, a->rows, type),
        .y_bytes = (size_t)a->rows * value_size(type)};
    p.y = copy_to(f, SPT_DEVICE, p.y_before, p.y_bytes);
    return p;
}

static double part_at(const void *values, size_t at, spt_value_type type) {
    if (is_half(type)) {
        return half_value(type, ((const uint16_t *)values)[at]);
    }
    return is_single(type) ? ((const float *)values)[at] : ((const double *)values)[at];
}

void assert_result(fixture *f, const product *p, spt_value_type type) {
    const void *y = download(f, p->y, p->y_bytes);
    for (size_t at = 0; at < p->y_bytes / value_size(type) * (size_t)parts_of(type); at++) {
        if (part_at(y, at, type) != part_at(p->y_after, at, type)) {
            fail_msg("part %zu of y is %g, not %g", at, part_at(y, at, type),
                     part_at(p->y_after, at, type));
        }
    }
}

void assert_multiplies(fixture *f, spt_plan *plan, const sample *a, spt_value_type type) {
    const product p = product_for(f, a, type);
    assert_ok(spt_spmv(plan, p.alpha, p.x, p.beta, p.y));
    assert_result(f, &p, type);
}

void write_file(const char *path, const char *text) {
    FILE *file = fopen(path, "we");
    if (file == NULL) {
        abort();
    }
    assert_true(fputs(text, file) >= 0);
    assert_int_equal(fclose(file), 0);
}
