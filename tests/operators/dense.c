#include "tests/operators/dense.h"

#include <math.h>

#include "runtime/api/context.h"

sample op_of(fixture *f, const sample *a, spt_transpose op) {
    if (op == SPT_NO_TRANSPOSE) {
        return *a;
    }
    sample t = {.rows = a->cols, .cols = a->rows, .nnz = a->nnz};
    t.row_ptr = host_buffer(f, ((size_t)t.rows + 2) * sizeof *t.row_ptr);
    t.col_idx = host_buffer(f, (size_t)t.nnz * sizeof *t.col_idx);
    t.values = host_buffer(f, (size_t)t.nnz * sizeof *t.values);
    for (int32_t e = 0; e < a->nnz; e++) {
        t.row_ptr[a->col_idx[e] + 2]++;
    }
    for (int32_t row = 0; row < t.rows; row++) {
        t.row_ptr[row + 2] += t.row_ptr[row + 1];
    }
    for (int32_t row = 0; row < a->rows; row++) {
        for (int32_t e = a->row_ptr[row]; e < a->row_ptr[row + 1]; e++) {
            const int32_t to = t.row_ptr[a->col_idx[e] + 1]++;
            t.col_idx[to] = row;
            t.values[to][0] = a->values[e][0];
            t.values[to][1] = op == SPT_TRANSPOSE ? a->values[e][1] : -a->values[e][1];
        }
    }
    return t;
}

sample revalued(fixture *f, const sample *a) {
    sample b = *a;
    b.values = host_buffer(f, (size_t)a->nnz * sizeof *b.values);
    for (int32_t e = 0; e < a->nnz; e++) {
        b.values[e][0] = e % 7 - 3;
        b.values[e][1] = e % 3 + 1;
    }
    return b;
}

spt_coo triplets_of(fixture *f, const sample *a, spelling how, int64_t stride) {
    sample mixed = revalued(f, a);
    sample rows = *a;
    mixed.col_idx = host_buffer(f, (size_t)a->nnz * sizeof *a->col_idx);
    rows.col_idx = host_buffer(f, (size_t)a->nnz * sizeof *a->col_idx);
    for (int32_t e = 0; e < a->nnz; e++) {
        const int64_t from = e * stride % a->nnz;
        rows.col_idx[e] = spt_lower_bound(a->row_ptr, 0, a->rows + 1, from + 1) - 1;
        mixed.col_idx[e] = a->col_idx[from];
        memcpy(mixed.values[e], a->values[from], sizeof *a->values);
    }
    const spt_csr csr = spell(f, &mixed, how);
    return (spt_coo){a->rows,     a->cols,     a->nnz,   spell(f, &rows, how).col_idx,
                     csr.col_idx, csr.values,  how.type, how.index_type,
                     how.base,    how.location};
}

void set_part_entries(fixture *f, int64_t entries) { f->context->part_entries = entries; }

static int64_t place_in(const spt_dense *m, int64_t i, int64_t j) {
    return m->order == SPT_ROW_MAJOR ? i * m->ld + j : j * m->ld + i;
}

static int64_t extent_of(const spt_dense *m) {
    return m->ld * (m->order == SPT_ROW_MAJOR ? m->rows : m->cols);
}

/* On the host. */
static spt_dense filled_dense(fixture *f, spt_dense m, spt_value_type type, int64_t gap,
                              double in_gaps, bool poisoned) {
    m.ld = (m.order == SPT_ROW_MAJOR ? m.cols : m.rows) + gap;
    m.values = host_buffer(f, (size_t)extent_of(&m) * value_size(type));
    for (int64_t at = 0; at < extent_of(&m); at++) {
        const uint64_t bits = spt_mix((uint64_t)(at + m.rows));
        const spt_number whole = {(double)(bits % 7) - 3, (double)(bits % 5) - 2};
        spt_value_set(type, m.values, at,
                      at % m.ld >= m.ld - gap ? (spt_number){in_gaps, in_gaps}
                      : poisoned              ? (spt_number){NAN, NAN}
                                              : whole);
    }
    return m;
}

static spt_number add_product(spt_number sum, spt_number a, spt_number b) {
    return (spt_number){sum.re + a.re * b.re - a.im * b.im, sum.im + a.re * b.im + a.im * b.re};
}

static spt_number row_times_column(const sample *a, int32_t row, const spt_dense *b, int64_t j,
                                   spt_value_type type, spt_transpose op_b) {
    spt_number sum = {0, 0};
    for (int32_t e = a->row_ptr[row]; e < a->row_ptr[row + 1]; e++) {
        const int64_t i = a->col_idx[e];
        const spt_number entry = {a->values[e][0], spt_is_complex(type) ? a->values[e][1] : 0};
        spt_number x = spt_value_get(
            type, b->values, op_b == SPT_NO_TRANSPOSE ? place_in(b, i, j) : place_in(b, j, i));
        x.im = op_b == SPT_CONJUGATE_TRANSPOSE ? -x.im : x.im;
        sum = add_product(sum, entry, x);
    }
    return sum;
}

typedef struct call {
    spt_plan *plan;
    const void *alpha;
    const void *beta;
    spt_transpose op_b;
    spt_dense b;
    spt_dense c;
} call;

static spt_status multiply(void *argument) {
    const call *c = argument;
    return spt_spmm(c->plan, c->alpha, c->op_b, &c->b, c->beta, &c->c);
}

/* The default stream cannot be captured. */
void run_as_graph(fixture *f, spt_work work) {
    spt_device *device = f->context->device;
    spt_batch *graph = NULL;
    double us = 0;
    assert_ok(spt_context_set_stream(f->context, device->own_stream));
    assert_ok(spt_batch_record(&graph, device, work, 1));
    assert_ok(spt_batch_time(graph, 1, &us));
    spt_batch_destroy(graph);
    assert_ok(spt_context_set_stream(f->context, NULL));
}

static void expect(const sample *a, const call *on_host, spt_value_type type, spmm_case how) {
    const spt_dense *c = &on_host->c;
    for (int32_t row = 0; row < a->rows; row++) {
        for (int64_t j = 0; j < how.columns; j++) {
            spt_number sum = {0, 0};
            if (!how.no_alpha) {
                sum = add_product(sum, spt_scalar_get(type, on_host->alpha),
                                  row_times_column(a, row, &on_host->b, j, type, how.op_b));
            }
            if (!how.no_beta) {
                sum = add_product(sum, spt_scalar_get(type, on_host->beta),
                                  spt_value_get(type, c->values, place_in(c, row, j)));
            }
            spt_value_set(type, c->values, place_in(c, row, j), sum);
        }
    }
}

void assert_multiplies_dense(fixture *f, spt_plan *plan, const sample *op_a, spt_value_type type,
                             spmm_case how) {
    const bool turned = how.op_b != SPT_NO_TRANSPOSE;
    const spt_scalar alpha = how.no_alpha ? spt_scalar_of(type, 0, 0) : spt_scalar_of(type, 2, -1);
    const spt_scalar beta = how.no_beta ? spt_scalar_of(type, 0, 0) : spt_scalar_of(type, -3, 2);
    const spt_dense b = {.rows = turned ? how.columns : op_a->cols,
                         .cols = turned ? op_a->cols : how.columns,
                         .order = how.b_order};
    const spt_dense c = {.rows = op_a->rows, .cols = how.columns, .order = how.c_order};
    const call host = {plan,
                       &alpha,
                       &beta,
                       how.op_b,
                       filled_dense(f, b, type, how.gap, NAN, how.no_alpha),
                       filled_dense(f, c, type, how.gap, 77, how.no_beta)};
    const size_t c_bytes = (size_t)extent_of(&host.c) * value_size(type);
    call real = host;
    real.alpha = copy_to(f, how.scalars, &alpha, sizeof alpha);
    real.beta = copy_to(f, how.scalars, &beta, sizeof beta);
    real.b.values =
        copy_to(f, SPT_DEVICE, host.b.values, (size_t)extent_of(&host.b) * value_size(type));
    real.c.values = copy_to(f, SPT_DEVICE, host.c.values, c_bytes);
    run_as_graph(f, (spt_work){multiply, &real});
    expect(op_a, &host, type, how);
    assert_result(f, &(product){.y = real.c.values, .y_after = host.c.values, .y_bytes = c_bytes},
                  type);
}

static void *junk(fixture *f, spt_location location, size_t bytes) {
    return copy_to(f, location, memset(host_buffer(f, bytes), 0x55, bytes), bytes);
}

void assert_reads_back(fixture *f, const spt_plan *plan, const sample *op_a, spelling how) {
    int64_t rows = 0;
    int64_t cols = 0;
    int64_t nnz = 0;
    assert_ok(spt_plan_size(plan, &rows, &cols, &nnz));
    assert_int_equal(rows, op_a->rows);
    assert_int_equal(cols, op_a->cols);
    assert_int_equal(nnz, op_a->nnz);
    const size_t bytes[] = {(size_t)(rows + 1) * (how.index_type == SPT_I32 ? 4 : 8),
                            (size_t)nnz * (how.index_type == SPT_I64 ? 8 : 4),
                            (size_t)nnz * value_size(how.type)};
    void *got[] = {junk(f, how.location, bytes[0]), junk(f, how.location, bytes[1]),
                   junk(f, how.location, bytes[2])};
    assert_ok(
        spt_plan_read_csr(plan, got[0], got[1], got[2], how.index_type, how.base, how.location));
    how.location = SPT_HOST;
    const spt_csr wanted = spell(f, op_a, how);
    assert_memory_equal(download(f, got[0], bytes[0]), wanted.row_ptr, bytes[0]);
    assert_memory_equal(download(f, got[1], bytes[1]), wanted.col_idx, bytes[1]);
    assert_memory_equal(download(f, got[2], bytes[2]), wanted.values, bytes[2]);
}

static void *allocate(void *user, size_t bytes, void *stream) {
    failing_allocator *r = user;
    (void)stream;
    if (r->until_failure-- == 0) {
        return NULL;
    }
    r->held++;
    r->next += bytes;
    return r->next - bytes;
}

static void release(void *user, void *memory, void *stream) {
    (void)memory;
    (void)stream;
    ((failing_allocator *)user)->held--;
}

failing_allocator *install_failing_allocator(fixture *f) {
    enum { ARENA_BYTES = 16 << 20 };
    char *arena = copy_to(f, SPT_DEVICE, host_buffer(f, ARENA_BYTES), ARENA_BYTES);
    failing_allocator *r = host_buffer(f, sizeof *r);
    *r = (failing_allocator){f, -1, 0, arena + 256 - (uintptr_t)arena % 256};
    assert_ok(spt_context_set_allocator(f->context, allocate, release, r));
    return r;
}
