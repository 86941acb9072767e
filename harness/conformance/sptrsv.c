/* The promises of a triangular solve: the calls that a variant makes, and what they must give. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/clock.h"
#include "harness/conformance/matrix.h"
#include "harness/conformance/shapes.h"
#include "harness/conformance/sptrsv_fixture.h"

static const char is_exact[] = "whole numbers are solved exactly, from the triangle alone";
static const char works_in_place[] = "y may be b";
static const char scales[] = "alpha is exact";
static const char takes_rows[] = "each of several row-major columns is solved by itself";
static const char stays_in_y[] = "nothing outside y is written";
static const char spares_b[] = "alpha = 0 does not read b";
static const char contains_poison[] = "Inf and NaN reach just the unknowns that depend on them";
static const char takes_new_values[] = "new values are solved with a small backward error";
static const char takes_any_size[] = "a diagonal may be of any size that its type holds";
static const char refuses_zero[] = "a zero on the diagonal is an error that names its first row";
static const char refuses_gap[] = "a missing diagonal is an error that names its first row";
static const char keeps_old_values[] = "a refused update leaves the old values";

/* Subnormal numbers are slow, and refusals cost a conversion each, so only systems with at most
 * this many entries meet them. */
enum { MAX_SMALL_ENTRIES = 20000 };

/* Larger systems meet only one column at a time. */
enum { MAX_BLOCK_ENTRIES = 50000, MAX_COLUMNS = 27 };

typedef struct trial {
    const spt_solve_fixture *t;
    const spt_solve_system *s;
    const spt_variant *variant;
    spt_problem problem;
    spt_arguments_text context;
    spt_violations *violations;
    spt_operator *op;
    spt_batch *graph; /* of a solve with alpha = 1 that is not in place */
    spt_scalar scalars[2];
    bool in_place;
} trial;

static spt_status apply(void *argument) {
    const trial *c = argument;
    const spt_guarded *v = &c->t->vectors;
    const spt_scalar *scalars = c->op->device_scalars ? c->t->device_scalars : c->scalars;
    return spt_operator_apply(c->op,
                              &(spt_operands){.alpha = scalars,
                                              .x = v->on_device + spt_input_offset(v),
                                              .beta = scalars + 1,
                                              .y = v->on_device + spt_result_offset(v, c->in_place),
                                              .dense = SPT_VECTOR_SHAPE});
}

static const void *result_of(const trial *c) {
    return c->t->vectors.received + spt_result_offset(&c->t->vectors, c->in_place);
}

static spt_status solve(trial *c, double complex alpha, const void *b, bool in_place,
                        spt_batch *graph) {
    const spt_guarded *v = &c->t->vectors;
    double us = 0;
    c->in_place = in_place;
    c->scalars[0] = spt_scalar_of(v->type, creal(alpha), cimag(alpha));
    SPT_TRY(spt_device_copy(v->device, c->t->device_scalars, c->scalars, sizeof c->scalars));
    SPT_TRY(spt_guarded_send(v, b));
    SPT_TRY(graph != NULL ? spt_batch_time(graph, 1, &us) : apply(c));
    return spt_guarded_receive(v, in_place, stays_in_y, c->violations);
}

/* Solves a system whose solution is alpha x, but for what b poisons. */
static spt_status solve_exactly(trial *c, const char *promise, double complex alpha, const void *b,
                                bool in_place) {
    const spt_value_type type = c->s->whole.type;
    const bool sees_poison = b == c->s->poisoned_b && alpha != 0;
    SPT_TRY(solve(c, alpha, b, in_place, NULL));
    const void *y = result_of(c);
    for (int32_t row = 0; row < c->s->whole.rows; row++) {
        const double complex found = spt_widened(type, y, row);
        const bool is_poisoned = sees_poison && c->s->is_poisoned[row];
        const double complex wanted = is_poisoned ? NAN : alpha * spt_widened(type, c->t->x, row);
        if (is_poisoned ? isfinite(spt_size_of(found)) : found != wanted) {
            spt_note_wrong(c->violations, promise, c->context.text, "y", row, found, wanted);
            break;
        }
    }
    return SPT_OK;
}

/* Several right-hand sides, row-major and with gaps. Each is a multiple of one vector, but the
 * second may be the poisoned one. */
typedef struct block {
    spt_guarded arrays;
    spt_dense_shape shape;
    double complex alpha;
    bool has_poison;
    bool in_place;
} block;

static double multiple_in(int64_t column) { return (column % 2 == 0 ? 1 : -1) * (1 << column % 5); }

static spt_status send_block(const trial *c, const block *k, const void *b) {
    const spt_value_type type = k->arrays.type;
    void *given = calloc((size_t)k->arrays.count + 1, (size_t)spt_value_bytes(type));
    SPT_CHECK(given != NULL, SPT_ERROR_MEMORY, "out of host memory for the conformance suite");
    for (int32_t row = 0; row < c->s->whole.rows; row++) {
        for (int64_t j = 0; j < k->shape.x.row; j++) {
            spt_narrow(type, given, row * k->shape.x.row + j,
                       multiple_in(j) * spt_widened(type, b, row));
        }
        if (k->has_poison && c->s->is_poisoned[row]) {
            spt_value_copy(type, given, row * k->shape.x.row + 1, c->s->poisoned_b, row);
        }
    }
    const spt_status status = spt_guarded_send(&k->arrays, given);
    free(given);
    return status;
}

static void check_block(const trial *c, const char *promise, const block *k) {
    const spt_guarded *g = &k->arrays;
    const int64_t bytes = spt_value_bytes(g->type);
    const char *y = g->received + spt_result_offset(g, k->in_place);
    const char *before = g->sent + spt_result_offset(g, k->in_place);
    for (int32_t row = 0; row < c->s->whole.rows && c->violations->count == 0; row++) {
        const int64_t first = row * k->shape.y.row;
        const int64_t gap = (first + k->shape.columns) * bytes;
        const double complex x = k->alpha * spt_widened(g->type, c->t->x, row);
        for (int64_t j = 0; j < k->shape.columns; j++) {
            const double complex found = spt_widened(g->type, y, first + j);
            const bool is_poisoned = j == 1 && k->has_poison && c->s->is_poisoned[row];
            if (is_poisoned ? isfinite(spt_size_of(found)) : found != multiple_in(j) * x) {
                spt_note_wrong(c->violations, promise, c->context.text, "Y", first + j, found,
                               is_poisoned ? NAN : multiple_in(j) * x);
            }
        }
        if (memcmp(y + gap, before + gap, (size_t)bytes) != 0) {
            spt_note_violation(c->violations, stays_in_y, "the gap after row %d was written", row);
        }
    }
}

static spt_status run_block(const trial *c, const char *promise, block *k, const void *b) {
    const spt_guarded *g = &k->arrays;
    const spt_value_type type = c->s->whole.type;
    const spt_scalar scalars[2] = {spt_scalar_of(type, creal(k->alpha), cimag(k->alpha))};
    SPT_TRY(
        spt_guarded_open(&k->arrays, c->problem.device, type, c->s->whole.rows * k->shape.x.row));
    SPT_TRY(send_block(c, k, b));
    SPT_TRY(spt_operator_apply(
        c->op, &(spt_operands){scalars, g->on_device + spt_input_offset(g), scalars + 1,
                               g->on_device + spt_result_offset(g, k->in_place), k->shape}));
    SPT_TRY(spt_guarded_receive(g, k->in_place, stays_in_y, c->violations));
    check_block(c, promise, k);
    return SPT_OK;
}

static spt_status solve_block(const trial *c, const char *promise, double complex alpha,
                              const void *b, int64_t columns) {
    if (!c->op->takes_rows || c->violations->count > 0 || c->s->whole.nnz > MAX_BLOCK_ENTRIES) {
        return SPT_OK;
    }
    const bool in_place = spt_draw(1, c->s->whole.nnz + columns, 2) == 0;
    block k = {.shape = {columns, {columns + 2, 1}, {columns + 1 + in_place, 1}, false},
               .alpha = alpha,
               .has_poison = b == c->s->b,
               .in_place = in_place};
    const spt_status status = run_block(c, promise, &k, b);
    spt_guarded_close(&k.arrays);
    return status;
}

static spt_status update(const trial *c, const void *values) {
    const spt_matrix *a = &c->s->whole;
    const int64_t bytes = a->nnz * spt_value_bytes(a->type);
    SPT_TRY(spt_device_copy(c->problem.device, c->t->device_values, values, bytes));
    const spt_status status = spt_operator_update_values(c->op, c->t->device_values);
    SPT_TRY(spt_device_fill(c->problem.device, c->t->device_values, 0xff, bytes));
    return status;
}

static spt_status convert(const trial *c, const spt_matrix *host, spt_operator **op) {
    spt_suite_matrix matrix = {0};
    spt_status status = spt_suite_matrix_upload(c->problem.device, host, &matrix);
    status = status == SPT_OK ? spt_suite_convert(op, c->variant, c->problem, &matrix) : status;
    spt_suite_matrix_release(c->problem.device, &matrix);
    return status;
}

static spt_status solve_rounded(trial *c, const char *promise, spt_batch *graph) {
    double error = 0;
    SPT_TRY(solve(c, 1, c->t->rounded_b, false, graph));
    const int32_t row = spt_first_unsolved_row(c->t, c->s, result_of(c), &error);
    if (row >= 0) {
        spt_note_violation(c->violations, promise, "%s: row %d has a backward error of %.3g",
                           c->context.text, row, error);
    }
    return SPT_OK;
}

static spt_status try_new_values(trial *c) {
    const unsigned flags = c->variant->kernel->flags;
    const size_t bytes = (size_t)(c->s->whole.rows * spt_value_bytes(c->s->whole.type));
    SPT_TRY(update(c, c->s->rounded));
    SPT_TRY(solve_rounded(c, takes_new_values, NULL));
    memcpy(c->t->spare_vector, result_of(c), bytes);
    spt_batch *graph = (flags & SPT_KERNEL_REBUILDS) == 0 ? c->graph : NULL;
    SPT_TRY(c->violations->count == 0 ? solve_rounded(c, "a captured graph sees new values", graph)
                                      : SPT_OK);
    if ((flags & SPT_KERNEL_DETERMINISTIC) != 0 &&
        memcmp(c->t->spare_vector, result_of(c), bytes) != 0) {
        spt_note_violation(c->violations, "a deterministic kernel repeats itself bit for bit",
                           "%s: two solves differ", c->context.text);
    }
    return SPT_OK;
}

/* Scaling both sides by a power of two leaves the solution, and every step still exact. */
static spt_status solve_scaled(trial *c, double scale) {
    const spt_matrix *a = &c->s->whole;
    for (int32_t e = 0; e < a->nnz; e++) {
        spt_narrow(a->type, c->t->spare_values, e, scale * spt_widened(a->type, a->values, e));
    }
    for (int32_t row = 0; row < a->rows; row++) {
        spt_narrow(a->type, c->t->spare_vector, row, scale * spt_widened(a->type, c->s->b, row));
    }
    SPT_TRY(update(c, c->t->spare_values));
    SPT_TRY(solve_exactly(c, takes_any_size, 1, c->t->spare_vector, false));
    return solve_block(c, takes_any_size, 1, c->t->spare_vector, 2);
}

/* The rows whose diagonal is spoiled are this one and the last. */
static int32_t first_spoiled(const spt_matrix *a) { return a->rows / 2; }

static bool is_spoiled(const spt_matrix *a, int32_t row, int32_t e) {
    return a->col_idx[e] == row && (row == first_spoiled(a) || row == a->rows - 1);
}

static void expect_refusal(const trial *c, const char *promise, spt_status status) {
    char row[32];
    (void)snprintf(row, sizeof row, "row %d ", first_spoiled(&c->s->whole));
    if (status != SPT_ERROR_INVALID || strstr(spt_last_error(), row) == NULL) {
        spt_note_violation(c->violations, promise, "%s: %sgave %s", c->context.text, row,
                           status == SPT_OK ? "no error" : spt_last_error());
    }
}

static void expect_no_operator(const trial *c, const char *promise, const spt_matrix *host) {
    spt_operator *op = NULL;
    const spt_status status = convert(c, host, &op);
    if (status != SPT_ERROR_DECLINED) {
        expect_refusal(c, promise, status);
    }
    spt_operator_destroy(op);
}

/* Repeats on the diagonal are not zero themselves, but cancel. */
static spt_status try_zero_diagonal(trial *c) {
    spt_matrix a = c->s->whole;
    a.values = memcpy(c->t->spare_values, a.values, (size_t)(a.nnz * spt_value_bytes(a.type)));
    for (int32_t row = first_spoiled(&a); row < a.rows; row++) {
        for (int32_t e = a.row_ptr[row], first = -1, others = 0; e < a.row_ptr[row + 1]; e++) {
            if (is_spoiled(&a, row, e)) {
                first = first < 0 ? e : first;
                spt_narrow(a.type, a.values, e, 1);
                spt_narrow(a.type, a.values, first, -others++);
            }
        }
    }
    expect_no_operator(c, refuses_zero, &a);
    expect_refusal(c, refuses_zero, update(c, a.values));
    return c->violations->count == 0 ? solve_rounded(c, keeps_old_values, NULL) : SPT_OK;
}

static spt_status try_missing_diagonal(const trial *c) {
    const spt_matrix *whole = &c->s->whole;
    spt_matrix a;
    SPT_TRY(spt_matrix_alloc(&a, whole->rows, whole->rows, whole->nnz, whole->type));
    a.nnz = a.row_ptr[0] = 0;
    for (int32_t row = 0; row < a.rows; row++) {
        for (int32_t e = whole->row_ptr[row]; e < whole->row_ptr[row + 1]; e++) {
            if (!is_spoiled(whole, row, e)) {
                spt_value_copy(a.type, a.values, a.nnz, whole->values, e);
                a.col_idx[a.nnz++] = whole->col_idx[e];
            }
        }
        a.row_ptr[row + 1] = a.nnz;
    }
    expect_no_operator(c, refuses_gap, &a);
    spt_matrix_free(&a);
    return SPT_OK;
}

/* The operator has the rounded values. */
static spt_status try_diagonals(trial *c) {
    const double smallest = spt_traits_of(c->s->whole.type).smallest;
    SPT_TRY(try_zero_diagonal(c));
    SPT_TRY(try_missing_diagonal(c));
    SPT_TRY(solve_scaled(c, smallest / 16));    /* whose reciprocal overflows */
    return solve_scaled(c, 0x1p-20 / smallest); /* whose square does */
}

/* A promise is not tested once one that it rests on is broken, since that would break it too. */
static spt_status try_system(trial *c) {
    const spt_solve_system *s = c->s;
    const double complex alpha = __builtin_complex(2.0, spt_is_complex(s->whole.type) ? -1.0 : 0);
    SPT_TRY(convert(c, &s->whole, &c->op));
    c->scalars[0] = spt_scalar_of(s->whole.type, 1, 0);
    if ((c->variant->kernel->flags & SPT_KERNEL_NO_GRAPH) == 0) {
        SPT_TRY(spt_batch_record(&c->graph, c->problem.device, (spt_work){apply, c}, 1));
    }
    SPT_TRY(solve_exactly(c, is_exact, 1, s->b, false));
    if (c->violations->count > 0) {
        return SPT_OK;
    }
    SPT_TRY(solve_exactly(c, contains_poison, 1, s->poisoned_b, false));
    SPT_TRY(solve_exactly(c, works_in_place, 1, s->b, true));
    SPT_TRY(solve_exactly(c, scales, alpha, s->b, c->violations->count == 0 && s->whole.rows % 2));
    SPT_TRY(solve_exactly(c, spares_b, 0, s->poisoned_b, false));
    SPT_TRY(c->violations->count == 0 ? solve_exactly(c, contains_poison, 1, s->poisoned_b, true)
                                      : SPT_OK);
    const int32_t drawn =
        spt_draw((uint64_t)(s - c->t->systems), s->whole.nnz, (int64_t)2 * MAX_COLUMNS);
    SPT_TRY(
        solve_block(c, takes_rows, drawn % 2 == 0 ? 1 : alpha, s->b, spt_max(drawn / 2 + 1, 2)));
    SPT_TRY(try_new_values(c));
    const bool has_diagonal = !spt_is_unit(&s->arguments) && s->whole.rows > 0;
    return c->violations->count == 0 && has_diagonal && s->whole.nnz <= MAX_SMALL_ENTRIES
               ? try_diagonals(c)
               : SPT_OK;
}

/* A variant that declines one system is still held to the others. */
static spt_status run(void *fixture, const spt_variant *variant, bool device_scalars,
                      spt_violations *violations) {
    const spt_solve_fixture *t = fixture;
    char reason[256] = "";
    bool has_declined = false;
    for (int at = 0; at < SPT_SOLVE_SYSTEMS && violations->count == 0; at++) {
        trial c = {.t = t,
                   .s = &t->systems[at],
                   .variant = variant,
                   .problem = {.op = SPT_SPTRSV,
                               .arguments = t->systems[at].arguments,
                               .device = t->vectors.device,
                               .device_scalars = device_scalars,
                               /* Only the whole numbers are, which must do no harm. */
                               .is_rounded = (at + t->patterns[0].nnz) % 2 == 0},
                   .context = spt_arguments_format(SPT_SPTRSV, &t->systems[at].arguments),
                   .violations = violations};
        const spt_status status = try_system(&c);
        spt_batch_destroy(c.graph);
        spt_operator_destroy(c.op);
        if (status == SPT_ERROR_DECLINED) {
            (void)snprintf(reason, sizeof reason, "%s", spt_last_error());
            has_declined = true;
        } else {
            SPT_TRY(status);
        }
    }
    SPT_CHECK(!has_declined || violations->count > 0, SPT_ERROR_DECLINED, "%s", reason);
    return SPT_OK;
}

const spt_suite spt_sptrsv_suite = {
    .op = SPT_SPTRSV, .open = spt_solve_fixture_open, .run = run, .close = spt_solve_fixture_close};
