/* The promises of SpMM: the calls that a variant makes, and the faults that they show. */
#include "core/clock.h"
#include "harness/conformance/layouts.h"
#include "harness/conformance/spmm_fixture.h"
#include "harness/conformance/suite.h"
#include "kernels/plugin/adapter.h"
#include "kernels/variant.h"

/* One variant on a fixture. */
typedef struct attempt {
    spmm_fixture *t;
    uint64_t seed;
    spt_arguments hint;
    spt_operator *op;
    spt_batch *graph; /* of the first product */
    spt_workspace memory;
    spmm_product products[PRODUCTS];
    int current;
} attempt;

static spt_status multiply(void *argument) {
    const attempt *s = argument;
    const int64_t bytes = spt_scalar_bytes(s->op->types.vector);
    const char *scalars = s->op->device_scalars ? s->t->device_scalars : (void *)s->t->scalars;
    spt_operands operands = spt_layout_operands(&s->products[s->current]);
    operands.alpha = scalars + 2 * bytes * s->current;
    operands.beta = (const char *)operands.alpha + bytes;
    return spt_operator_apply(s->op, &operands);
}

/* A baseline takes only the dense matrix that it was made for, and scalars on the host. */
static bool is_baseline(const spt_kernel *kernel) {
    const unsigned both = SPT_KERNEL_VENDOR | SPT_KERNEL_TIMED_ONLY;
    return (kernel->flags & both) == both;
}

static spt_status take_array(attempt *s, placed_dense *dense) {
    return spt_take_bytes(&s->memory, SPT_KEPT, (void *)&dense->array,
                          dense->size * spt_value_bytes(s->op->types.vector));
}

static spt_status set_up(attempt *s, int product) {
    const spt_kernel *kernel = s->op->variant.kernel;
    spmm_product *p = &s->products[product];
    if (product != UPDATED && product != REPLAYED) {
        const spt_layout_kind kind = is_baseline(kernel) ? SPT_HINTED_LAYOUT
                                     : product == ADDED  ? SPT_WIDE_LAYOUT
                                                         : SPT_ANY_LAYOUT;
        p->type = s->op->types.vector;
        spt_draw_layout(s->seed + 1 + (uint64_t)product, kind, s->op, &s->hint, p);
        p->alpha = spt_value_get(spt_scalar_type(p->type), s->t->scalars, 2 * (int64_t)product);
        p->beta = spt_value_get(spt_scalar_type(p->type), s->t->scalars, 2 * (int64_t)product + 1);
        p->poisons = product == POISONED || product == POISONED_AGAIN;
        p->fills = (kernel->flags & SPT_KERNEL_FILLS) != 0;
        p->may_leak = spt_may_leak(kernel->flags);
        p->tolerance = spt_kernel_tolerance(kernel, p->type);
        p->sums = s->t->sums;
        SPT_TRY(take_array(s, &p->b));
        SPT_TRY(fill_suite_b(s->t->device, p, p->b.size));
    } else {
        *p = s->products[FIRST];
        p->is_updated = true;
    }
    if (product == REPLAYED) { /* into the first product's C */
        p->twin =
            (kernel->flags & SPT_KERNEL_DETERMINISTIC) != 0 ? s->products[UPDATED].c.array : NULL;
    } else {
        SPT_TRY(take_array(s, &p->c));
    }
    p->faults = s->t->faults + product;
    return fill_suite_c(s->t->device, p, p->c.size);
}

/* Research kernels are held only to what they do not disclaim. */
static bool is_asked(unsigned flags, int product) {
    const bool scales = product != FIRST && product != UPDATED && product != REPLAYED;
    return !(scales && (flags & SPT_KERNEL_ONLY_AX) != 0) &&
           !(product >= UPDATED && (flags & SPT_KERNEL_FIXED_VALUES) != 0);
}

static spt_status run_product(attempt *s, int product) {
    const unsigned flags = s->op->variant.kernel->flags;
    const bool records = product == FIRST && (flags & SPT_KERNEL_NO_GRAPH) == 0;
    const bool replays =
        product == REPLAYED && s->graph != NULL && (flags & SPT_KERNEL_REBUILDS) == 0;
    if (!is_asked(flags, product)) {
        return SPT_OK;
    }
    spt_device *device = s->t->device;
    double us = 0;
    s->current = product;
    SPT_TRY(set_up(s, product));
    if (product == UPDATED || product == POISONED_AGAIN) { /* the second brings the zeros back */
        SPT_TRY(spt_operator_update_values(s->op, product == UPDATED ? s->t->real_values
                                                                     : s->t->matrix.kept.values));
    }
    SPT_TRY(records ? spt_batch_record(&s->graph, device, (spt_work){multiply, s}, 1) : SPT_OK);
    SPT_TRY(records || replays ? spt_batch_time(s->graph, 1, &us) : multiply(s));
    return check_suite_c(device, &s->products[product], s->products[product].c.size);
}

static spt_status note_wrong_element(const attempt *s, int product, int64_t at, const char *layout,
                                     spt_violations *violations) {
    const spmm_product *p = &s->products[product];
    const dense_place place = place_in(&p->c, at);
    const int64_t bytes = spt_value_bytes(p->type);
    spt_scalar held;
    row_sums sums;
    SPT_TRY(spt_device_read(s->t->device, &held, (char *)p->c.array + at * bytes, bytes));
    SPT_TRY(SPT_READ(s->t->device, sums, p->sums + place.row));
    const bool poisoned = p->poisons && sums.poisoned && is_poisoned_column(place.column);
    const spt_number found = spt_value_get(p->type, &held, 0);
    const spt_number wanted = poisoned ? (spt_number){NAN, NAN} : wanted_at(p, &sums, place);
    spt_note_violation(violations, spt_spmm_calls[product].promise,
                       "C[%lld, %lld] is %.17g%+.17gi, not %.17g%+.17gi; %s", (long long)place.row,
                       (long long)place.column, found.re, found.im, wanted.re, wanted.im, layout);
    return SPT_OK;
}

/* Waits, and notes the faults of the products from `first` up to `last`. */
static spt_status note_faults(const attempt *s, int first, int last, spt_violations *violations) {
    spmm_faults faults[PRODUCTS];
    SPT_TRY(spt_device_read(s->t->device, faults, s->t->faults, sizeof faults));
    for (int product = first; product < last; product++) {
        if (!is_asked(s->op->variant.kernel->flags, product)) {
            continue;
        }
        const placed_dense *c = &s->products[product].c;
        char layout[160];
        spt_describe_layout(&s->products[product], layout, sizeof layout);
        if (faults[product].wrong > 0) {
            SPT_TRY(note_wrong_element(s, product, c->size - faults[product].wrong, layout,
                                       violations));
        }
        if (faults[product].written > 0) {
            spt_note_violation(violations, "nothing outside C is written, not even its gaps",
                               "element %lld was written; %s",
                               (long long)(c->size - faults[product].written - c->offset), layout);
        }
        if (faults[product].differs > 0) {
            spt_note_violation(violations, "a deterministic kernel repeats itself bit for bit",
                               "two products differ; %s", layout);
        }
    }
    return SPT_OK;
}

static spt_status convert(attempt *s, const spt_variant *variant, bool device_scalars) {
    const spmm_fixture *t = s->t;
    s->hint = spt_draw_hint(s->seed, t->device, &t->matrix.kept);
    const spt_problem problem = {.op = SPT_SPMM,
                                 .arguments = s->hint,
                                 .device = t->device,
                                 .device_scalars = device_scalars && !is_baseline(variant->kernel)};
    return spt_suite_convert(&s->op, variant, problem, &t->matrix);
}

static spt_status run_attempt(attempt *s, const spt_variant *variant, bool device_scalars,
                              spt_violations *violations) {
    SPT_TRY(convert(s, variant, device_scalars));
    SPT_TRY(SPT_FILL(s->t->device, s->t->faults, 0, PRODUCTS));
    for (int product = FIRST; product < REPLAYED; product++) {
        SPT_TRY(run_product(s, product));
    }
    SPT_TRY(note_faults(s, FIRST, REPLAYED, violations)); /* while the first product's C is there */
    SPT_TRY(run_product(s, REPLAYED));
    SPT_TRY(run_product(s, POISONED_AGAIN));
    return note_faults(s, REPLAYED, PRODUCTS, violations);
}

/* The same for the same variant and matrix, whatever else is run. */
static uint64_t seed_for(const spt_variant *variant, const spt_matrix *a) {
    const spt_variant_name name = spt_variant_format(variant);
    uint64_t seed = spt_mix(spt_mix(spt_mix(a->type) + (uint64_t)a->rows) + (uint64_t)a->nnz);
    for (const char *letter = name.text; *letter != '\0'; letter++) {
        seed = spt_mix(seed + (unsigned char)*letter);
    }
    return seed;
}

static spt_status run(void *fixture, const spt_variant *variant, bool device_scalars,
                      spt_violations *violations) {
    spmm_fixture *t = fixture;
    attempt s = {
        .t = t, .seed = seed_for(variant, &t->matrix.kept), .memory = {.device = t->device}};
    const spt_status status = run_attempt(&s, variant, device_scalars, violations);
    spt_batch_destroy(s.graph);
    spt_operator_destroy(s.op);
    spt_workspace_free(&s.memory);
    return status;
}

const spt_suite spt_spmm_suite = {
    .op = SPT_SPMM, .open = spt_spmm_fixture_open, .run = run, .close = spt_spmm_fixture_close};
