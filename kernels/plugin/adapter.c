#include "kernels/plugin/adapter.h"

#include <stdio.h>
#include <string.h>

#include "kernels/common/values.h"
#include "kernels/operations/factor.h"
#include "kernels/operations/sptrsv.h"
#include "kernels/plugin/diagonal.h"

enum { MAX_ALLOCATIONS = 24 };

typedef struct allocation {
    void *memory;
    size_t bytes;
} allocation;

typedef struct plugin_state {
    spt_plugin_plan plan; /* first, so that `allocate` finds the rest */
    spt_instance *instance;
    spt_matrix csr;                /* the copy for the kernel to use, if it needs one */
    void *counted;                 /* stands for the memory that the kernel took itself */
    spt_diagonal_entries diagonal; /* of a solve */

    bool is_prepared;
    bool is_fresh; /* the next values are those that it was prepared with */
    bool may_allocate;
    spt_status refusal; /* of `allocate` */
    int next_allocation;
    allocation allocations[MAX_ALLOCATIONS];
} plugin_state;

static const spt_adapter *adapter_of(const spt_kernel *kernel) {
    return (const spt_adapter *)kernel;
}

static const spt_plugin_facts *facts_of(const spt_instance *instance) {
    return &adapter_of(instance->variant.kernel)->facts;
}

static unsigned precision_bit(spt_value_type type) {
    switch (type) {
    case SPT_F32:
        return SPT_PLUGIN_F32;
    case SPT_F64:
        return SPT_PLUGIN_F64;
    case SPT_C64:
        return SPT_PLUGIN_C64;
    case SPT_C128:
        return SPT_PLUGIN_C128;
    case SPT_F16:
    case SPT_BF16:
        break;
    }
    return 0;
}

double spt_kernel_tolerance(const spt_kernel *kernel, spt_value_type type) {
    /* cuSPARSE may add a row's parts up in y. The roundings of however many parts, whose signs are
     * random, come to about one of the sum of their magnitudes. */
    enum { VENDOR_ROUNDINGS = 8 };
    if (spt_is_half(type) && (kernel->flags & SPT_KERNEL_VENDOR) != 0) {
        return VENDOR_ROUNDINGS * spt_unit_roundoff(type);
    }
    return (kernel->flags & SPT_KERNEL_PLUGIN) != 0 ? adapter_of(kernel)->facts.tolerance : 0;
}

/* Preparing again meets the arrays of the last time, in their order. */
static spt_status take_next(plugin_state *s, size_t bytes) {
    SPT_CHECK(s->may_allocate, SPT_ERROR_INVALID, "allocate works only within prepare");
    SPT_CHECK(s->next_allocation < MAX_ALLOCATIONS, SPT_ERROR_INVALID,
              "prepare called allocate more than %d times", MAX_ALLOCATIONS);
    SPT_CHECK(bytes <= INT64_MAX / 2, SPT_ERROR_INVALID, "prepare asked for %zu bytes", bytes);
    allocation *next = &s->allocations[s->next_allocation];
    if (next->bytes < bytes) {
        spt_give_back(&s->instance->memory, next->memory);
        *next = (allocation){NULL, 0};
        SPT_TRY(
            spt_take_bytes(&s->instance->memory, SPT_KEPT, (void *)&next->memory, (int64_t)bytes));
        next->bytes = bytes;
    }
    return SPT_OK;
}

static void *allocate(spt_plugin_plan *plan, size_t bytes) {
    plugin_state *s = (plugin_state *)plan;
    if (s->refusal == SPT_OK) {
        s->refusal = take_next(s, bytes > 0 ? bytes : 1);
    }
    return s->refusal == SPT_OK ? s->allocations[s->next_allocation++].memory : NULL;
}

static spt_plugin_plan *plan_for_call(plugin_state *s) {
    s->plan.stream = s->instance->device->stream;
    s->plan.message = NULL;
    s->refusal = SPT_OK;
    return &s->plan;
}

static spt_status outcome(const plugin_state *s, const char *function, spt_status status) {
    if (status == SPT_OK) {
        return SPT_OK;
    }
    SPT_TRY(s->refusal); /* which has its message */
    const char *message = s->plan.message != NULL ? s->plan.message : "it gave no reason";
    SPT_CHECK(status != SPT_ERROR_DECLINED || !s->may_allocate, status, "%s", message);
    const bool is_known = status != SPT_ERROR_DECLINED && (unsigned)status <= SPT_ERROR_IO;
    return SPT_FAIL(is_known ? status : SPT_ERROR_INVALID, "%s failed in %s: %s",
                    facts_of(s->instance)->name, function, message);
}

/* Even a kernel that converts needs the pattern if it is to be prepared again. */
static bool needs_copy(const spt_instance *instance) {
    return (facts_of(instance)->flags & SPT_PLUGIN_CONVERTS) == 0 ||
           (instance->variant.kernel->flags & SPT_KERNEL_REBUILDS) != 0;
}

static bool solves(const spt_instance *instance) {
    return instance->variant.kernel->op == SPT_SPTRSV;
}

/* Such a kernel gets its values with each run. */
static bool factorises(const spt_kernel *kernel) {
    return kernel->op == SPT_ILU0 || kernel->op == SPT_IC0;
}

static spt_status analyse(spt_instance *instance, const spt_matrix *matrix) {
    const spt_adapter *adapter = adapter_of(instance->variant.kernel);
    plugin_state *s = instance->state;
    s->instance = instance;
    SPT_CHECK(adapter->kernel.op != SPT_SPMM || !instance->device_scalars, SPT_ERROR_DECLINED,
              "a plug-in's SpMM takes its scalars on the host");
    SPT_TRY(adapter->load != NULL ? adapter->load(adapter->loader) : SPT_OK);
    if (solves(instance) && !spt_is_unit(&instance->arguments)) {
        SPT_TRY(spt_find_diagonal(instance, matrix, &s->diagonal));
    }
    if (!needs_copy(instance)) {
        return SPT_OK;
    }
    s->csr = *matrix;
    instance->memory.limit += spt_matrix_bytes(matrix); /* no part of the kernel's own format */
    if (!instance->borrows_pattern) {
        SPT_TRY(SPT_RESERVE(&instance->memory, SPT_KEPT, s->csr.row_ptr, matrix->rows + 1));
        SPT_TRY(SPT_RESERVE(&instance->memory, SPT_KEPT, s->csr.col_idx, matrix->nnz));
    }
    return factorises(&adapter->kernel)
               ? SPT_OK
               : spt_reserve_bytes(&instance->memory, SPT_KEPT, (void *)&s->csr.values,
                                   matrix->nnz * spt_value_bytes(matrix->type));
}

static spt_status copy_values(const plugin_state *s, const void *values) {
    return spt_device_copy(s->instance->device, s->csr.values, values,
                           s->csr.nnz * spt_value_bytes(s->csr.type));
}

static void free_plugin(spt_instance *instance) {
    plugin_state *s = instance->state;
    if (s->is_prepared && facts_of(instance)->functions.free != NULL &&
        !instance->device->abandons_memory) {
        facts_of(instance)->functions.free(plan_for_call(s));
    }
    s->is_prepared = false;
}

static spt_status call_prepare(plugin_state *s, const spt_matrix *matrix) {
    const spt_arguments *arguments = &s->instance->arguments;
    s->plan =
        (spt_plugin_plan){.size = sizeof s->plan,
                          .rows = matrix->rows,
                          .cols = matrix->cols,
                          .nnz = matrix->nnz,
                          .row_ptr = matrix->row_ptr,
                          .col_idx = matrix->col_idx,
                          .values = factorises(s->instance->variant.kernel) ? NULL : matrix->values,
                          .value_type = matrix->type,
                          .parameters = s->instance->variant.parameters,
                          .allocate = allocate,
                          .upper = solves(s->instance) && spt_is_upper(arguments),
                          .unit_diagonal = solves(s->instance) && spt_is_unit(arguments)};
    /* Research code tends to convert on CUDA's default stream, which does not wait for ours. */
    SPT_TRY(spt_device_sync(s->instance->device));
    s->is_prepared = s->may_allocate = true;
    s->next_allocation = 0;
    const spt_status status =
        outcome(s, "prepare", facts_of(s->instance)->functions.prepare(plan_for_call(s)));
    s->may_allocate = false;
    if (status != SPT_OK) {
        free_plugin(s->instance);
    }
    return status;
}

static spt_status prepare(spt_instance *instance, const spt_matrix *matrix) {
    plugin_state *s = instance->state;
    SPT_TRY(spt_check_diagonal(instance, &s->diagonal, matrix->values));
    if (needs_copy(instance)) {
        if (!instance->borrows_pattern) {
            SPT_TRY(SPT_COPY(instance->device, s->csr.row_ptr, matrix->row_ptr, matrix->rows + 1));
            SPT_TRY(SPT_COPY(instance->device, s->csr.col_idx, matrix->col_idx, matrix->nnz));
        }
        SPT_TRY(factorises(instance->variant.kernel) ? SPT_OK : copy_values(s, matrix->values));
    }
    SPT_TRY(call_prepare(s, needs_copy(instance) ? &s->csr : matrix));
    s->is_fresh = true;
    if (s->plan.bytes <= 0) {
        return SPT_OK;
    }
    instance->memory.limit = 0; /* that memory is taken already */
    return spt_reserve_bytes(&instance->memory, SPT_KEPT, (void *)&s->counted, s->plan.bytes);
}

static spt_status update_values(spt_instance *instance, const void *values) {
    plugin_state *s = instance->state;
    const spt_plugin_functions *functions = &facts_of(instance)->functions;
    if (s->is_fresh) {
        s->is_fresh = false;
        return SPT_OK;
    }
    SPT_TRY(spt_check_diagonal(instance, &s->diagonal, values));
    SPT_TRY(needs_copy(instance) ? copy_values(s, values) : SPT_OK);
    if (functions->update_values != NULL) {
        s->plan.values = needs_copy(instance) ? s->csr.values : values;
        return outcome(s, "update_values", functions->update_values(plan_for_call(s)));
    }
    SPT_CHECK(needs_copy(instance), SPT_ERROR_DECLINED, "it takes no new values");
    SPT_TRY(spt_device_sync(instance->device)); /* products may still use what is freed */
    free_plugin(instance);
    return call_prepare(s, &s->csr);
}

static spt_status clear_y(spt_instance *instance, const spt_operands *operands) {
    return instance->variant.kernel->op == SPT_SPMM
               ? spt_scale_dense(instance, operands)
               : spt_device_fill(instance->device, operands->y, 0,
                                 instance->rows * spt_value_bytes(instance->types.vector));
}

static spt_status run(spt_instance *instance, const spt_operands *operands) {
    plugin_state *s = instance->state;
    const spt_plugin_facts *facts = facts_of(instance);
    SPT_CHECK(s->is_prepared, SPT_ERROR_INVALID, "%s failed to take its last values", facts->name);
    SPT_CHECK((instance->variant.kernel->flags & SPT_KERNEL_ONLY_AX) == 0 ||
                  (spt_scalar_is(instance->types.vector, operands->alpha, 1) &&
                   spt_scalar_is(instance->types.vector, operands->beta, 0)),
              SPT_ERROR_INVALID, "%s computes only y = A x", facts->name);
    if ((facts->flags & SPT_PLUGIN_NEEDS_CLEARED_Y) != 0) {
        SPT_TRY(clear_y(instance, operands));
    }
    const spt_plugin_operands given = {.alpha = operands->alpha,
                                       .x = operands->x,
                                       .beta = operands->beta,
                                       .y = operands->y,
                                       .columns = operands->dense.columns,
                                       .x_row = operands->dense.x.row,
                                       .x_col = operands->dense.x.col,
                                       .y_row = operands->dense.y.row,
                                       .y_col = operands->dense.y.col,
                                       .conjugate_x = operands->dense.conjugates_x};
    return outcome(s, "run", facts->functions.run(plan_for_call(s), &given));
}

static spt_status factorise(spt_instance *instance, const spt_factor_operands *operands) {
    plugin_state *s = instance->state;
    const spt_plugin_facts *facts = facts_of(instance);
    const spt_plugin_operands given = {
        .x = operands->values, .y = operands->factors, .broken_row = operands->broken_row};
    SPT_TRY(SPT_FILL(instance->device, given.broken_row, 0xff, 1));
    return outcome(s, "run", facts->functions.run(plan_for_call(s), &given));
}

/* What each public flag means here. */
static const struct {
    unsigned declared;
    unsigned flags;
    const char *caveat;
} meanings[] = {
    {SPT_PLUGIN_DETERMINISTIC, SPT_KERNEL_DETERMINISTIC, NULL},
    {SPT_PLUGIN_FILLS, SPT_KERNEL_FILLS, NULL},
    {SPT_PLUGIN_ONLY_AX | SPT_PLUGIN_NEEDS_CLEARED_Y, SPT_KERNEL_ONLY_AX, "computes only y = A x"},
    {SPT_PLUGIN_NEEDS_CLEARED_Y, 0, "needs y cleared, which is timed"},
    {SPT_PLUGIN_NO_GRAPH, SPT_KERNEL_NO_GRAPH, "cannot be captured in a graph"},
};

/* Makes it a research kernel. */
static void add_caveat(spt_adapter *adapter, const char *caveat) {
    const size_t used = strlen(adapter->caveat);
    (void)snprintf(adapter->caveat + used, sizeof adapter->caveat - used, "%s%s",
                   used > 0 ? "; " : "", caveat);
    adapter->kernel.caveat = adapter->caveat;
    adapter->kernel.flags |= SPT_KERNEL_TIMED_ONLY;
}

void spt_adapter_init(spt_adapter *adapter, const spt_plugin_facts *facts) {
    *adapter = (spt_adapter){.facts = *facts,
                             .kernel = {.name = adapter->facts.name,
                                        .format = adapter->facts.name,
                                        .summary = adapter->facts.summary,
                                        .op = facts->op,
                                        .device = facts->device,
                                        .types = adapter->types,
                                        .flags = SPT_KERNEL_PLUGIN,
                                        .state_bytes = sizeof(plugin_state),
                                        .analyse = analyse,
                                        .prepare = prepare,
                                        .update_values = update_values,
                                        .run = SPT_PRODUCT_RUN(run),
                                        .free = free_plugin}};
    spt_kernel *kernel = &adapter->kernel;
    for (int type = 1, count = 0; type <= SPT_VALUE_TYPES; type++) {
        if ((facts->precisions & precision_bit((spt_value_type)type)) != 0) {
            adapter->types[count++] = spt_types_of((spt_value_type)type);
        }
    }
    for (int at = 0; at < facts->axis_count; at++) {
        const spt_axis_facts *axis = &adapter->facts.axes[at];
        kernel->axes[at] = (spt_axis){axis->name, axis->values[0], axis->count, axis->values};
    }
    for (int at = 0; at < SPT_COUNT(meanings); at++) {
        const bool is_declared = (facts->flags & meanings[at].declared) != 0;
        kernel->flags |= is_declared ? meanings[at].flags : 0;
        if (is_declared && meanings[at].caveat != NULL) {
            add_caveat(adapter, meanings[at].caveat);
        }
    }
    if (facts->tolerance > 0) {
        char caveat[48];
        (void)snprintf(caveat, sizeof caveat, "has a tolerance of %.3g", facts->tolerance);
        add_caveat(adapter, caveat);
    }
    if (factorises(kernel)) {
        kernel->run = SPT_FACTOR_RUN(factorise);
    } else if (facts->functions.update_values == NULL) {
        /* No plan has a research kernel, so it is not charged for a copy that only updates need. */
        const bool is_spared = kernel->caveat != NULL && (facts->flags & SPT_PLUGIN_CONVERTS) != 0;
        kernel->flags |= is_spared ? SPT_KERNEL_FIXED_VALUES : SPT_KERNEL_REBUILDS;
    }
}
