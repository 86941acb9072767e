/* The promises of ILU(0) and IC(0): the calls that a variant makes, and what they must give. */
#include "kernels/operations/factor.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness/conformance/factor_definition.h"
#include "harness/conformance/guarded.h"
#include "harness/conformance/matrix.h"

static const char is_exact[] = "a product of whole-number factors gives them back exactly";
static const char is_bounded[] = "the factors meet their definition, within the rounding bound";
static const char works_in_place[] = "the factors may replace the values";
static const char converges[] = "enough sweeps reach the exact factors";
static const char reports_breakdown[] = "the first broken row is reported, and otherwise -1";
static const char leaves_upper[] = "IC leaves the upper triangle as it was given";

/* With the values below, a sweep gains at least a factor of 3. Only patterns with at most that many
 * entries get so many. */
enum { ENOUGH_SWEEPS = 40, MAX_CONVERGED_ENTRIES = 7000 };

enum { WHOLE_STREAM = 1, DIAGONAL_STREAM, FIRST_STREAM, SECOND_STREAM };

typedef struct factor_system {
    spt_factor_definition reference;
    spt_guarded arrays;
    spt_suite_matrix matrix;
    void *values; /* on the host */
    void *first_result;
} factor_system;

/* The pattern as it is, and, unless that is symmetric, mirrored. Few rows of a wide one would
 * otherwise read another. */
typedef struct factor_fixture {
    spt_device *device;
    int count;
    factor_system systems[2];
    int32_t *broken_row; /* on the device */
} factor_fixture;

typedef struct trial {
    const factor_fixture *t;
    factor_system *s;
    spt_factor_definition *r;
    spt_violations *violations;
    spt_instance *instance;
    int sweeps;
    char context[64];
} trial;

static bool is_ignored(const spt_factor_definition *r, int32_t row, int32_t e) {
    return !r->is_lu && e > r->diagonal[row];
}

static int32_t length_of(const spt_factor_definition *r, int32_t i) {
    return (int32_t)spt_max(r->pattern.row_ptr[i + 1] - r->pattern.row_ptr[i],
                            r->columns.col_ptr[i + 1] - r->columns.col_ptr[i]);
}

/* The diagonal dominates by rows and by columns. IC must ignore its imaginary part, and the upper
 * triangle, where every other value is NaN. */
static void draw_rounded(const factor_system *s, uint64_t stream) {
    const spt_factor_definition *r = &s->reference;
    for (int32_t row = 0; row < r->pattern.rows; row++) {
        for (int32_t e = r->pattern.row_ptr[row]; e < r->pattern.row_ptr[row + 1]; e++) {
            const int32_t col = r->pattern.col_idx[e];
            double complex a = spt_draw_fraction(r->type, stream, e);
            if (col == row) {
                a = (2 + a) * (r->is_lu ? spt_draw_power(r->type, stream, row) : 1);
            } else {
                a /= 4 * (double)spt_max(length_of(r, row), length_of(r, col));
            }
            spt_narrow(r->type, s->values, e, is_ignored(r, row, e) && e % 2 != 0 ? NAN : a);
        }
    }
}

static void draw_whole(const factor_system *s) {
    const spt_factor_definition *r = &s->reference;
    for (int32_t e = 0; e < r->pattern.nnz; e++) {
        r->factors[e] = (spt_bounded){spt_draw_whole(r->type, WHOLE_STREAM, e, 2), 0};
    }
    for (int32_t row = 0; row < r->pattern.rows; row++) {
        const double complex power = spt_draw_power(r->type, DIAGONAL_STREAM, row);
        r->factors[r->diagonal[row]].value = r->is_lu ? power : spt_size_of(power);
    }
    spt_reference_multiply(r, s->values);
}

static const char *result_of(const trial *c, bool in_place) {
    return c->s->arrays.received + spt_result_offset(&c->s->arrays, in_place);
}

static spt_status factorise(const trial *c, bool in_place, int32_t wanted_row) {
    const spt_guarded *g = &c->s->arrays;
    int32_t row = -2;
    SPT_TRY(spt_guarded_send(g, c->s->values));
    SPT_TRY(spt_device_copy(g->device, c->t->broken_row, &row, sizeof row));
    SPT_TRY(spt_factor_run(c->instance,
                           &(spt_factor_operands){g->on_device + spt_input_offset(g),
                                                  g->on_device + spt_result_offset(g, in_place),
                                                  c->t->broken_row}));
    SPT_TRY(spt_device_read(g->device, &row, c->t->broken_row, sizeof row));
    if (row != wanted_row) {
        spt_note_violation(c->violations, reports_breakdown, "%s: it gave %d, not %d", c->context,
                           row, wanted_row);
    }
    return spt_guarded_receive(g, in_place, "nothing outside the factors is written",
                               c->violations);
}

/* A promise is not tested once one that it rests on is broken, since that would break it too. */
static spt_status expect_factors(const trial *c, const char *promise, bool in_place) {
    const spt_factor_definition *r = c->r;
    const int64_t bytes = spt_value_bytes(r->type);
    const char *result = result_of(c, in_place);
    if (c->violations->count > 0) {
        return SPT_OK;
    }
    SPT_TRY(factorise(c, in_place, -1));
    for (int32_t row = 0; row < r->pattern.rows; row++) {
        for (int32_t e = r->pattern.row_ptr[row]; e < r->pattern.row_ptr[row + 1]; e++) {
            const double complex found = spt_widened(r->type, result, e);
            const char *given = (const char *)c->s->values + e * bytes;
            const bool is_left = is_ignored(r, row, e);
            if (is_left ? memcmp(result + e * bytes, given, (size_t)bytes) != 0
                        : !(spt_size_of(found - r->factors[e].value) <= r->factors[e].bound)) {
                char name[32];
                (void)snprintf(name, sizeof name, "factors[%d]", row);
                spt_note_wrong(c->violations, is_left ? leaves_upper : promise, c->context, name,
                               r->pattern.col_idx[e], found,
                               is_left ? spt_widened(r->type, given, 0) : r->factors[e].value);
                return SPT_OK;
            }
        }
    }
    return SPT_OK;
}

/* Gives a middle row and the last one this diagonal, and then puts the old one back. If `is_pivot`,
 * the factors are whole, and it is what elimination leaves there, or in IC the square of that. */
static spt_status expect_breakdown(const trial *c, double diagonal, bool is_pivot) {
    const spt_factor_definition *r = c->r;
    const int32_t rows[] = {r->pattern.rows / 2, r->pattern.rows - 1};
    double complex old[2];
    for (int at = 0; at < 2; at++) {
        old[at] = spt_widened(r->type, c->s->values, r->diagonal[rows[at]]);
    }
    for (int at = 0; at < 2; at++) {
        const double complex pivot = r->factors[r->diagonal[rows[at]]].value;
        spt_narrow(r->type, c->s->values, r->diagonal[rows[at]],
                   diagonal + (is_pivot ? old[at] - (r->is_lu ? pivot : pivot * pivot) : 0));
    }
    const spt_status status = c->violations->count == 0 ? factorise(c, false, rows[0]) : SPT_OK;
    for (int at = 0; at < 2; at++) {
        spt_narrow(r->type, c->s->values, r->diagonal[rows[at]], old[at]);
    }
    return status;
}

/* Sweeps start from A's own diagonal, and need not converge on the whole numbers. */
static spt_status try_first_values(const trial *c) {
    const bool is_whole = c->sweeps == 0;
    draw_rounded(c->s, FIRST_STREAM);
    if (is_whole) {
        draw_whole(c->s);
    } else {
        spt_reference_factorise(c->r, c->s->values, c->sweeps);
    }
    SPT_TRY(expect_factors(c, is_whole ? is_exact : is_bounded, false));
    SPT_TRY(expect_breakdown(c, 0, is_whole));
    SPT_TRY(c->r->is_lu ? SPT_OK : expect_breakdown(c, -1, is_whole));
    SPT_TRY(expect_breakdown(c, INFINITY, false));
    return expect_breakdown(c, NAN, false);
}

static spt_status try_second_values(const trial *c) {
    const size_t bytes = (size_t)(c->r->pattern.nnz * spt_value_bytes(c->r->type));
    const bool is_converged = c->sweeps == ENOUGH_SWEEPS;
    draw_rounded(c->s, SECOND_STREAM);
    spt_reference_factorise(c->r, c->s->values, is_converged ? 0 : c->sweeps);
    SPT_TRY(expect_factors(c, is_converged ? converges : is_bounded, false));
    if (c->violations->count > 0) {
        return SPT_OK;
    }
    memcpy(c->s->first_result, result_of(c, false), bytes);
    SPT_TRY(expect_factors(c, works_in_place, true));
    if (c->violations->count == 0 &&
        (c->instance->variant.kernel->flags & SPT_KERNEL_DETERMINISTIC) != 0 &&
        memcmp(c->s->first_result, result_of(c, true), bytes) != 0) {
        spt_note_violation(c->violations, "a deterministic kernel repeats itself bit for bit",
                           "%s: two factorisations differ", c->context);
    }
    return SPT_OK;
}

static spt_status try_sweeps(trial c, const spt_variant *variant, int sweeps) {
    const spt_problem problem = {.op = variant->kernel->op,
                                 .arguments.values[SPT_SWEEPS_ARGUMENT] = sweeps,
                                 .device = c.t->device};
    c.sweeps = sweeps;
    (void)snprintf(c.context, sizeof c.context, "sweeps=%d%s", sweeps,
                   c.s == c.t->systems ? "" : ", on the pattern of A + A^T");
    spt_status status = spt_suite_instance(&c.instance, variant, problem, &c.s->matrix);
    if (status == SPT_OK && (sweeps == 0 || sweeps == 1)) {
        status = try_first_values(&c);
    }
    status = status == SPT_OK ? try_second_values(&c) : status;
    spt_instance_destroy(c.instance);
    return status;
}

static spt_status run(void *fixture, const spt_variant *variant, bool device_scalars,
                      spt_violations *violations) {
    factor_fixture *t = fixture;
    const bool sweeps = strcmp(variant->kernel->format, SPT_SWEEPING_FORMAT) == 0;
    (void)device_scalars;
    for (factor_system *s = t->systems; s < t->systems + t->count && violations->count == 0; s++) {
        const trial c = {.t = t, .s = s, .r = &s->reference, .violations = violations};
        SPT_TRY(try_sweeps(c, variant, sweeps ? 1 : 0));
        SPT_TRY(sweeps ? try_sweeps(c, variant, 2) : SPT_OK);
        if (sweeps && s->reference.pattern.nnz <= MAX_CONVERGED_ENTRIES) {
            SPT_TRY(try_sweeps(c, variant, ENOUGH_SWEEPS));
        }
    }
    return SPT_OK;
}

static spt_status add_system(factor_fixture *t) {
    factor_system *s = &t->systems[t->count++];
    spt_matrix host = s->reference.pattern;
    host.type = s->reference.type;
    host.values = s->values = calloc((size_t)host.nnz, (size_t)spt_value_bytes(host.type));
    s->first_result = calloc((size_t)host.nnz, (size_t)spt_value_bytes(host.type));
    SPT_CHECK(s->values != NULL && s->first_result != NULL, SPT_ERROR_MEMORY,
              "out of host memory for the conformance suite");
    SPT_TRY(spt_guarded_open(&s->arrays, t->device, host.type, host.nnz));
    return spt_suite_matrix_upload(t->device, &host, &s->matrix);
}

static bool is_symmetric(const spt_factor_definition *r) {
    const spt_matrix *p = &r->pattern;
    return memcmp(p->row_ptr, r->columns.col_ptr, (size_t)p->rows * sizeof(int32_t)) == 0 &&
           memcmp(p->col_idx, r->columns.rows, (size_t)p->nnz * sizeof(int32_t)) == 0;
}

static spt_status add_systems(factor_fixture *t, const spt_matrix *square, bool is_lu,
                              spt_value_type type) {
    SPT_TRY(spt_factor_definition_open(&t->systems[0].reference, square, false, is_lu, type));
    SPT_TRY(add_system(t));
    if (is_symmetric(&t->systems[0].reference)) {
        return SPT_OK;
    }
    SPT_TRY(spt_factor_definition_open(&t->systems[1].reference, square, true, is_lu, type));
    return add_system(t);
}

static spt_status open_fixture(void **fixture, spt_device *device, const spt_matrix *pattern,
                               spt_value_type type, bool is_lu) {
    factor_fixture *t = *fixture = calloc(1, sizeof *t);
    SPT_CHECK(t != NULL, SPT_ERROR_MEMORY, "out of host memory for the conformance suite");
    t->device = device;
    SPT_TRY(spt_device_alloc(device, (void **)&t->broken_row, sizeof *t->broken_row));
    spt_matrix square = {0};
    spt_status status = spt_make_square(pattern, true, &square);
    if (status == SPT_OK && square.rows > 0) { /* no kernel runs without rows */
        status = add_systems(t, &square, is_lu, type);
    }
    spt_matrix_free(&square);
    return status;
}

static spt_status open_ilu0(void **fixture, spt_device *device, const spt_matrix *pattern,
                            spt_value_type type) {
    return open_fixture(fixture, device, pattern, type, true);
}

static spt_status open_ic0(void **fixture, spt_device *device, const spt_matrix *pattern,
                           spt_value_type type) {
    return open_fixture(fixture, device, pattern, type, false);
}

static void close_fixture(void *fixture) {
    factor_fixture *t = fixture;
    if (t == NULL) {
        return;
    }
    for (factor_system *s = t->systems; s < t->systems + SPT_COUNT(t->systems); s++) {
        spt_factor_definition_close(&s->reference);
        spt_guarded_close(&s->arrays);
        spt_suite_matrix_release(t->device, &s->matrix);
        free(s->values);
        free(s->first_result);
    }
    spt_device_free(t->device, t->broken_row);
    free(t);
}

const spt_suite spt_ilu0_suite = {
    .op = SPT_ILU0, .open = open_ilu0, .run = run, .close = close_fixture};
const spt_suite spt_ic0_suite = {
    .op = SPT_IC0, .open = open_ic0, .run = run, .close = close_fixture};
