#include "runtime/api/solver_plans.h"

#include <math.h>
#include <stdio.h>

#include "kernels/operations/solve.h"
#include "kernels/operations/sptrsv.h"
#include "kernels/registry.h"
#include "runtime/api/import.h"
#include "runtime/api/plan.h"
#include "runtime/operators/vectors.h"
#include "runtime/solvers/preconditioners.h"

typedef struct making {
    spt_solver_plans *plans;
    const spt_solver_options *settings;
    spt_matrix matrix;            /* on the device */
    spt_preconditioner_list list; /* for "auto" */
} making;

/* Products must keep all digits of a residual that has lost as many again, and their sums must not
 * overflow. Scaling up loses nothing. Scaling down may lose tiny entries, so it goes no further
 * than it must. */
static int exponent_for(spt_value_type type, double largest) {
    enum { SUM_BITS = 16 };
    const spt_type_traits traits = spt_traits_of(type);
    const int limit = ilogb(traits.largest) - 2 * traits.digits - SUM_BITS;
    const int exponent = largest > 0 && isfinite(largest) ? ilogb(largest) : 0;
    return exponent < -limit ? -exponent : (int)spt_min(limit - exponent, 0);
}

/* The most that scaling there and back changes a value. Spoils `room`. */
static spt_status find_loss(spt_device *device, spt_vectors shape, int exponent, const void *values,
                            void *room, spt_vector_scratch *scratch, double *loss) {
    const spt_scalar signs[] = {spt_scalar_of(shape.value_type, 1, 0),
                                spt_scalar_of(shape.value_type, -1, 0)};
    SPT_TRY(spt_scale_by_power(device, shape, exponent, values, room));
    SPT_TRY(spt_scale_by_power(device, shape, -exponent, room, room));
    SPT_TRY(spt_run_vector_call(device, scratch,
                                (spt_vector_call){SPT_VECTOR_AXPBY, shape,
                                                  .scalars = {&signs[0], &signs[1]},
                                                  .inputs = {values, room}, .outputs = {room}}));
    return spt_largest_of(device, shape, scratch, room, loss);
}

/* Replaces *values by a scaled copy, if they need that and lose nothing by it. */
static spt_status scale(spt_workspace *memory, spt_vectors shape, const void **values,
                        int *exponent) {
    spt_vector_scratch *scratch = NULL;
    double largest = 0;
    double loss = 0;
    void *scaled = NULL;
    SPT_TRY(spt_take_vector_scratch(memory, SPT_SCRATCH, &scratch));
    SPT_TRY(spt_largest_of(memory->device, shape, scratch, *values, &largest));
    *exponent = exponent_for(shape.value_type, largest);
    if (*exponent == 0) {
        return SPT_OK;
    }
    SPT_TRY(spt_take_bytes(memory, SPT_SCRATCH, (void *)&scaled,
                           shape.length * spt_value_bytes(shape.value_type)));
    SPT_TRY(find_loss(memory->device, shape, *exponent, *values, scaled, scratch, &loss));
    *exponent = loss == 0 ? *exponent : 0;
    SPT_TRY(spt_scale_by_power(memory->device, shape, *exponent, *values, scaled));
    *values = scaled;
    return SPT_OK;
}

static spt_status add_variant(making *m, const spt_variant *variant) {
    spt_solver_plans *plans = m->plans;
    spt_inversion how = spt_inversion_of(variant, spt_needs_hermitian(plans->method));
    spt_plan **plan = &plans->preconditioners[plans->count].plan;
    how.product = plans->product->op;
    how.serves_hermitian_method = spt_needs_hermitian(plans->method);
    const spt_status status =
        how.invert != NULL
            ? spt_plan_create_imported(plan, plans->context, &m->matrix, &how, &plans->options)
            : SPT_OK;
    SPT_CHECK(status == SPT_OK, status, "%s: %s", spt_variant_format(variant).text,
              spt_last_error());
    plans->count++;
    return SPT_OK;
}

static spt_status add_named(making *m, const char *name) {
    spt_variant variant;
    SPT_TRY(spt_preconditioner_parse(name, m->plans->context->device->kind, &variant));
    return add_variant(m, &variant);
}

/* Keeps the first cause. Only a device that has failed leaves nothing to try. */
static spt_status pass_over(spt_status status, char cause[SPT_LOG_TEXT_BYTES]) {
    if (status != SPT_OK && cause[0] == '\0') {
        (void)snprintf(cause, SPT_LOG_TEXT_BYTES, "%s", spt_last_error());
    }
    return status == SPT_ERROR_DEVICE ? status : SPT_OK;
}

static spt_status list_choices(making *m) {
    const spt_context *context = m->plans->context;
    const spt_problem problem = {.op = SPT_SOLVE,
                                 .arguments.values[SPT_METHOD_ARGUMENT] = m->settings->method,
                                 .device = context->device,
                                 .matrix = m->matrix};
    return spt_list_preconditioners(&problem,
                                    m->plans->options.deterministic ? NULL : context->profile,
                                    m->settings->expected_solves, &m->list);
}

static spt_status choose(making *m) {
    spt_solver_plans *plans = m->plans;
    if (plans->stronger != NULL) {
        SPT_TRY(pass_over(add_named(m, "jacobi"), (char[SPT_LOG_TEXT_BYTES]){""}));
        plans->stage = plans->count > 0 ? SPT_STAGE_JACOBI : SPT_STAGE_FINAL;
    }
    for (int at = 0; at < m->list.count && plans->count == 0; at++) {
        SPT_TRY(pass_over(add_variant(m, &m->list.variants[at]), plans->passed_over));
    }
    const spt_plan *first = plans->preconditioners[0].plan;
    if (plans->count == 0) {
        SPT_TRY(pass_over(add_named(m, "jacobi"), plans->passed_over));
    } else if (first == NULL) {
        return SPT_OK;
    } else if (strcmp(first->name.text, "jacobi") != 0) {
        SPT_TRY(pass_over(add_named(m, "jacobi"), (char[SPT_LOG_TEXT_BYTES]){""}));
    }
    return add_named(m, "none");
}

static spt_status wrap(spt_plan **plan, spt_context *context, int32_t rows, spt_value_type type,
                       spt_apply_function *apply, void *user, const char *role) {
    spt_operator *op = NULL;
    SPT_TRY(spt_wrap_callback(&op, context->device, type, rows, apply, user, role));
    return spt_plan_around(plan, context, op);
}

/* The caller's preconditioner, or none. */
static spt_status add_callers(spt_solver_plans *plans, const spt_solver_options *settings) {
    const spt_operator *a = plans->product->op;
    plans->count = 1;
    return settings->precondition == NULL
               ? SPT_OK
               : wrap(&plans->preconditioners[0].plan, plans->context, a->rows, a->types.vector,
                      settings->precondition, settings->precondition_user, "preconditioner");
}

static bool is_auto(const char *name) { return name == NULL || strcmp(name, "auto") == 0; }

static spt_status import(spt_workspace *memory, const spt_csr *matrix, making *m) {
    spt_input input;
    spt_input_part part;
    SPT_TRY(spt_open_csr(memory, matrix, &input));
    SPT_CHECK(
        input.units <= SPT_PART_ENTRIES, SPT_ERROR_INVALID,
        "the matrix has %lld entries, and a solver takes at most %d; give it a plan's product "
        "as a callback",
        (long long)input.units, SPT_PART_ENTRIES);
    SPT_TRY(input.import(memory, &input, 0, input.units, &part));
    SPT_TRY(spt_check_square(&part.matrix));
    m->matrix = part.matrix;
    m->plans->options.borrow =
        m->plans->options.borrow && part.shares_row_ptr && part.shares_col_idx;
    m->plans->values = input.units;
    return scale(memory, (spt_vectors)SPT_VECTORS_INIT(input.type, input.units),
                 (const void **)&m->matrix.values, &m->plans->exponent);
}

static bool is_diagonal(const char *name) {
    return strcmp(name, "jacobi") == 0 || strcmp(name, "none") == 0;
}

/* Whether a resident kernel, or a later preconditioner, may keep and read the product's CSR. Not if
 * the caller names the product or limits the memory. */
static bool may_read_product(const making *m) {
    const spt_options *options = &m->plans->options;
    return m->plans->context->device->kind == SPT_CUDA && m->settings->precondition == NULL &&
           options->variant == NULL && options->memory_limit == 0;
}

/* Where a resident kernel takes the product's place, the few products outside it would not repay
 * tuning. */
static spt_status plan_product(spt_workspace *memory, making *m, const char *first) {
    spt_solver_plans *plans = m->plans;
    spt_options options = plans->options;
    const spt_solve_settings settings = spt_settings_of(m->settings, m->matrix.type);
    const bool is_as_given =
        options.transpose == SPT_NO_TRANSPOSE && options.symmetry == SPT_GENERAL;
    const bool may_escalate = may_read_product(m) && is_auto(m->settings->preconditioner) &&
                              !m->list.is_tuned && is_as_given &&
                              options.storage == SPT_STORE_AS_GIVEN && !options.deterministic;
    if (may_read_product(m) && (may_escalate || is_diagonal(first))) {
        SPT_TRY(spt_resident_plan(&plans->resident, memory, &m->matrix, &settings));
    }
    const bool resides = plans->resident.blocks > 0;
    plans->stronger = may_escalate ? spt_stronger_preconditioner(&settings, resides) : NULL;
    options.readable = resides || plans->stronger != NULL;
    if (resides && is_as_given) {
        options.variant = spt_kernel_with_flag(SPT_CUDA, SPT_SPMV, SPT_KERNEL_PLAIN)->name;
    }
    spt_status status =
        spt_plan_create_imported(&plans->product, plans->context, &m->matrix, NULL, &options);
    if (status == SPT_ERROR_MEMORY && !resides && options.readable) {
        plans->stronger = NULL;
        status = spt_plan_create_imported(&plans->product, plans->context, &m->matrix, NULL,
                                          &plans->options);
    }
    if (status != SPT_OK || !resides) {
        return status;
    }
    SPT_TRY(spt_resident_read(&plans->resident, plans->product->op));
    const spt_matrix read = plans->resident.a;
    return plans->resident.blocks > 0 && !is_as_given
               ? spt_resident_plan(&plans->resident, memory, &read, &settings)
               : SPT_OK;
}

static spt_status make(spt_workspace *memory, const spt_csr *matrix, making *m) {
    const char *name = m->settings->preconditioner;
    spt_options *options = &m->plans->options;
    spt_variant named;
    SPT_TRY(is_auto(name) ? SPT_OK : spt_preconditioner_parse(name, memory->device->kind, &named));
    SPT_TRY(import(memory, matrix, m));
    SPT_TRY(is_auto(name) && m->settings->precondition == NULL ? list_choices(m) : SPT_OK);
    SPT_TRY(plan_product(memory, m,
                         !is_auto(name)      ? name
                         : m->list.count > 0 ? m->list.variants[0].kernel->name
                                             : "jacobi"));
    options->variant = NULL;
    options->storage = SPT_STORE_AS_GIVEN;
    options->exclude_vendor = 1; /* a solver should not need its library */
    if (m->settings->precondition != NULL) {
        return add_callers(m->plans, m->settings);
    }
    return is_auto(name) ? choose(m) : add_variant(m, &named);
}

spt_status spt_solver_plans_make(spt_solver_plans *plans, const spt_csr *matrix,
                                 const spt_solver_options *settings, const spt_options *options) {
    spt_workspace memory = {.device = plans->context->device};
    plans->method = settings->method;
    plans->options = *options;
    return spt_plan_finish(&memory,
                           make(&memory, matrix, &(making){.plans = plans, .settings = settings}));
}

static spt_status take_matrix(void *argument, const spt_csr_piece *piece) {
    *(spt_matrix *)argument = piece->matrix;
    return SPT_OK;
}

static spt_status escalate(spt_solver_plans *plans) {
    const int count = plans->count;
    making m = {.plans = plans};
    plans->options.borrow = 1; /* from the product */
    SPT_TRY(spt_operator_visit_csr(plans->product->op, (spt_csr_visitor){take_matrix, &m.matrix}));
    if (m.matrix.nnz == plans->values) { /* and not its last part */
        SPT_TRY(pass_over(add_named(&m, plans->stronger), plans->passed_over));
    }
    if (plans->count > count) {
        const spt_solver_preconditioner made = plans->preconditioners[count];
        memmove(plans->preconditioners + 1, plans->preconditioners, (size_t)count * sizeof made);
        plans->preconditioners[0] = made;
        plans->stage = SPT_STAGE_STRONGER;
    }
    return SPT_OK;
}

spt_status spt_solver_plans_advance(spt_solver_plans *plans) {
    const spt_stage ended = plans->stage;
    plans->stage = SPT_STAGE_FINAL;
    if (ended == SPT_STAGE_JACOBI) {
        return escalate(plans);
    }
    (void)snprintf(plans->passed_over, sizeof plans->passed_over, "%s: it did worse than jacobi",
                   plans->stronger);
    spt_plan_destroy(plans->preconditioners[0].plan);
    memmove(plans->preconditioners, plans->preconditioners + 1,
            (size_t)--plans->count * sizeof *plans->preconditioners);
    plans->preconditioners[plans->count] = (spt_solver_preconditioner){0};
    return SPT_OK;
}

spt_status spt_solver_plans_make_matrix_free(spt_solver_plans *plans, int32_t rows,
                                             spt_value_type type, spt_apply_function *multiply,
                                             void *user, const spt_solver_options *settings) {
    const char *name = settings->preconditioner;
    SPT_CHECK(is_auto(name) || strcmp(name, "none") == 0, SPT_ERROR_INVALID,
              "the preconditioner '%s' needs a matrix; give one as a callback", name);
    plans->values = -1;
    SPT_TRY(wrap(&plans->product, plans->context, rows, type, multiply, user, "operator"));
    return add_callers(plans, settings);
}

static spt_status update(spt_workspace *memory, spt_solver_plans *plans, const void *values,
                         spt_location location) {
    const spt_value_type type = plans->product->op->types.storage;
    int exponent = 0;
    SPT_TRY(spt_import_values(memory, values, 0, plans->values, type, location, &values));
    SPT_TRY(scale(memory, (spt_vectors)SPT_VECTORS_INIT(type, plans->values), &values, &exponent));
    SPT_TRY(spt_plan_update_values(plans->product, values, SPT_DEVICE));
    plans->exponent = exponent;
    plans->refused[0] = '\0';
    for (int at = 0; at < plans->count; at++) {
        spt_solver_preconditioner *m = &plans->preconditioners[at];
        if (m->plan != NULL && m->plan->solves) {
            const spt_status status = spt_plan_update_values(m->plan, values, SPT_DEVICE);
            if (status != SPT_OK) {
                spt_set_error("%s: %s", m->plan->name.text, spt_last_error());
            }
            SPT_TRY(plans->count > 1 ? pass_over(status, plans->refused) : status);
            m->is_stale = status != SPT_OK;
        }
    }
    return SPT_OK;
}

spt_status spt_solver_plans_update(spt_solver_plans *plans, const void *values,
                                   spt_location location) {
    SPT_CHECK(plans->values >= 0, SPT_ERROR_DECLINED,
              "the solver's operator is a callback, so it takes no values");
    spt_workspace memory = {.device = plans->context->device};
    return spt_plan_finish(&memory, update(&memory, plans, values, location));
}

int spt_solver_plans_usable(const spt_solver_plans *plans,
                            spt_plan *usable[SPT_MAX_PRECONDITIONERS]) {
    int count = 0;
    for (int at = 0; at < plans->count; at++) {
        if (!plans->preconditioners[at].is_stale) {
            usable[count++] = plans->preconditioners[at].plan;
        }
    }
    return count;
}

void spt_solver_plans_destroy(spt_solver_plans *plans) {
    for (int at = 0; at < SPT_MAX_PRECONDITIONERS; at++) {
        spt_plan_destroy(plans->preconditioners[at].plan);
    }
    spt_plan_destroy(plans->product);
}
