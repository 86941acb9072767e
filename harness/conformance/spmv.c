/* The promises of SpMV: the calls that a variant makes, and what their results must be. */
#include <math.h>
#include <string.h>

#include "core/clock.h"
#include "harness/conformance/rounding.h"
#include "harness/conformance/spmv_fixture.h"
#include "harness/conformance/suite.h"
#include "kernels/plugin/adapter.h"

static const char sees_poison[] = "a row sees the Inf and NaN of just the columns that it stores";

static const char *const promise_of[PRODUCTS] = {
    "with beta = 0, the product is exact and y is not read",
    "alpha and beta are exact",
    "alpha = 0 does not read x",
    sees_poison,
    "a captured graph sees new values, within the rounding bound",
    "new values are within the rounding bound",
    sees_poison,
};

static bool is_poisoned(int product) { return product == POISONED || product == POISONED_AGAIN; }

typedef struct call {
    const spmv_fixture *t;
    spt_operator *op;
    int product;
} call;

static void *device_y(const spmv_fixture *t, int product) {
    return (char *)t->device_y + bytes_of(t, y_at(t, product, 0));
}

static spt_status multiply(void *argument) {
    const call *c = argument;
    const spmv_fixture *t = c->t;
    const char *alpha = c->op->device_scalars ? t->device_scalars : (const void *)t->scalars;
    const int64_t bytes = spt_scalar_bytes(t->host.type);
    alpha += 2 * bytes * c->product;
    const int x = c->product == NO_ALPHA || is_poisoned(c->product) ? POISONED_X : CLEAN_X;
    const spt_operands operands = {.alpha = alpha,
                                   .x = (char *)t->device_inputs[x] + bytes_of(t, GUARD),
                                   .beta = alpha + bytes,
                                   .y = device_y(t, c->product),
                                   .dense = SPT_VECTOR_SHAPE};
    return spt_operator_apply(c->op, &operands);
}

/* Writes the UPDATED stretch: by the graph, if there is one. */
static spt_status replay(const spmv_fixture *t, spt_operator *op, spt_batch *graph) {
    double us = 0;
    return graph != NULL ? spt_batch_time(graph, 1, &us) : multiply(&(call){t, op, UPDATED});
}

/* Research kernels are held only to what they do not disclaim. */
static bool is_asked(unsigned flags, int product) {
    if (product == SCALED || product == NO_ALPHA) {
        return (flags & SPT_KERNEL_ONLY_AX) == 0;
    }
    return product < UPDATED || (flags & SPT_KERNEL_FIXED_VALUES) == 0;
}

static spt_status multiply_all(const spmv_fixture *t, spt_operator *op, spt_batch *graph) {
    const unsigned flags = op->variant.kernel->flags;
    SPT_TRY(replay(t, op, graph));
    SPT_TRY(spt_device_copy(t->device, device_y(t, PLAIN), device_y(t, UPDATED),
                            bytes_of(t, t->host.rows)));
    for (int product = SCALED; product <= POISONED; product++) {
        SPT_TRY(is_asked(flags, product) ? multiply(&(call){t, op, product}) : SPT_OK);
    }
    if (is_asked(flags, UPDATED)) {
        SPT_TRY(spt_operator_update_values(op, t->device_inputs[REAL_VALUES]));
    }
    SPT_TRY(multiply(&(call){t, op, UPDATED_AGAIN}));
    SPT_TRY(replay(t, op, (flags & SPT_KERNEL_REBUILDS) == 0 ? graph : NULL));
    if (is_asked(flags, POISONED_AGAIN)) { /* an update turns entries into zeros */
        SPT_TRY(spt_operator_update_values(op, t->device_inputs[WHOLE_VALUES]));
        SPT_TRY(multiply(&(call){t, op, POISONED_AGAIN}));
    }
    return spt_device_read(t->device, t->y, t->device_y, bytes_of(t, t->lengths[FIRST_Y]));
}

static double complex wanted(const spmv_fixture *t, int product, int32_t row) {
    const expectation *e = &t->expected[row];
    const double complex first_y = get(t, t->inputs[FIRST_Y], y_at(t, product, row));
    switch (product) {
    case PLAIN:
        return e->plain;
    case SCALED:
        return t->alpha * e->plain + t->beta * first_y;
    case NO_ALPHA:
        return t->beta * first_y;
    case POISONED:
    case POISONED_AGAIN:
        return e->poisoned ? NAN : e->plain;
    default:
        return e->updated;
    }
}

/* Whole numbers leave nothing to round, so there only a declared tolerance allows an error. */
static double bound_of(const spmv_fixture *t, const spt_kernel *kernel, int product, int32_t row) {
    const expectation *e = &t->expected[row];
    const double tolerance = spt_kernel_tolerance(kernel, t->host.type);
    switch (product) {
    case PLAIN:
    case POISONED:
    case POISONED_AGAIN:
        return tolerance * e->plain_magnitude;
    case SCALED:
        return tolerance * (cabs(t->alpha) * e->plain_magnitude +
                            cabs(t->beta * get(t, t->inputs[FIRST_Y], y_at(t, product, row))));
    case NO_ALPHA:
        return 0;
    default:
        return e->bound + tolerance * e->updated_magnitude;
    }
}

static bool is_within(const spmv_fixture *t, double complex y, double complex right, double bound) {
    return spt_is_close(t->host.type, (spt_number){creal(y), cimag(y)},
                        (spt_number){creal(right), cimag(right)}, bound);
}

static bool is_right(const spmv_fixture *t, const spt_kernel *kernel, int product, int32_t row) {
    const expectation *e = &t->expected[row];
    const double complex y = get(t, t->y, y_at(t, product, row));
    const double bound = bound_of(t, kernel, product, row);
    if (!is_poisoned(product)) {
        return is_within(t, y, wanted(t, product, row), bound);
    }
    if (isfinite(creal(y)) && isfinite(cimag(y))) {
        return is_within(t, y, e->plain, bound) &&
               (!e->poisoned || ((kernel->flags & SPT_KERNEL_FILLS) && e->may_be_spared));
    }
    return e->poisoned || spt_may_leak(kernel->flags);
}

static bool check_product(const spmv_fixture *t, const spt_kernel *kernel, int product,
                          spt_violations *violations) {
    for (int32_t row = 0; row < t->host.rows; row++) {
        if (!is_right(t, kernel, product, row)) {
            const double complex y = get(t, t->y, y_at(t, product, row));
            const double complex right = wanted(t, product, row);
            if (spt_is_complex(t->host.type)) {
                spt_note_violation(violations, promise_of[product],
                                   "y[%d] is %.17g%+.17gi, not %.17g%+.17gi", row, creal(y),
                                   cimag(y), creal(right), cimag(right));
            } else {
                spt_note_violation(violations, promise_of[product], "y[%d] is %.17g, not %.17g",
                                   row, creal(y), creal(right));
            }
            return false;
        }
    }
    return true;
}

/* Nearest first, so that a write is put down to the stretch that it is next to. */
static void check_guards(const spmv_fixture *t, spt_violations *violations) {
    for (int i = 0; i < 2 * GUARD * PRODUCTS; i++) {
        const int side = i / PRODUCTS;
        const int64_t row = side % 2 == 0 ? t->host.rows + side / 2 : -1 - side / 2;
        if (get(t, t->y, y_at(t, i % PRODUCTS, row)) != GUARD_VALUE) {
            spt_note_violation(violations, "nothing outside y is written", "y[%lld] was written",
                               (long long)row);
        }
    }
}

/* A promise is not tested where one that it rests on is broken, since that would break it too. */
static void check_results(const spmv_fixture *t, const spt_kernel *kernel,
                          spt_violations *violations) {
    const unsigned flags = kernel->flags;
    static const struct {
        int product;
        int rests_on;
    } order[PRODUCTS] = {{NO_ALPHA, NO_ALPHA},
                         {PLAIN, NO_ALPHA},
                         {SCALED, PLAIN},
                         {POISONED, PLAIN},
                         {UPDATED_AGAIN, PLAIN},
                         {UPDATED, UPDATED_AGAIN},
                         {POISONED_AGAIN, UPDATED_AGAIN}};
    bool is_kept[PRODUCTS];
    for (int at = 0; at < PRODUCTS; at++) {
        const int product = order[at].product;
        is_kept[product] =
            (at == 0 || is_kept[order[at].rests_on]) &&
            (!is_asked(flags, product) || check_product(t, kernel, product, violations));
    }
    check_guards(t, violations);
    const char *updated = (const char *)t->y + bytes_of(t, y_at(t, UPDATED, 0));
    if ((flags & SPT_KERNEL_DETERMINISTIC) != 0 &&
        memcmp(updated, updated + bytes_of(t, t->stride), (size_t)bytes_of(t, t->host.rows)) != 0) {
        spt_note_violation(violations, "a deterministic kernel repeats itself bit for bit",
                           "two products differ");
    }
}

static spt_status run(void *fixture, const spt_variant *variant, bool device_scalars,
                      spt_violations *violations) {
    spmv_fixture *t = fixture;
    spt_operator *op = NULL;
    spt_batch *graph = NULL;
    const spt_problem problem = {
        .op = SPT_SPMV, .device = t->device, .device_scalars = device_scalars};
    spt_status status = spt_suite_convert(&op, variant, problem, &t->matrix);
    call first = {t, op, UPDATED};
    if (status == SPT_OK) {
        status = spt_device_copy(t->device, t->device_y, t->device_inputs[FIRST_Y],
                                 bytes_of(t, t->lengths[FIRST_Y]));
    }
    if (status == SPT_OK && (variant->kernel->flags & SPT_KERNEL_NO_GRAPH) == 0) {
        status = spt_batch_record(&graph, t->device, (spt_work){multiply, &first}, 1);
    }
    if (status == SPT_OK) {
        status = multiply_all(t, op, graph);
    }
    spt_batch_destroy(graph);
    spt_operator_destroy(op);
    SPT_TRY(status);
    check_results(t, variant->kernel, violations);
    return SPT_OK;
}

const spt_suite spt_spmv_suite = {
    .op = SPT_SPMV, .open = spt_spmv_fixture_open, .run = run, .close = spt_spmv_fixture_close};
