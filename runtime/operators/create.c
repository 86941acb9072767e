/* Putting together the operator that a problem needs. */
#include "runtime/operators/transpose.h"
#include "runtime/operators/wrappers.h"

/* More than operator.h lists. */
enum { MAX_DEPTH = 8 };

static spt_status wrap_for_values(spt_operator **op, const spt_instance *instance,
                                  const spt_operator_spec *spec) {
    const bool permutes = !spec->problem.constant_values &&
                          (spec->origin.of_entry != NULL || spt_changes_values(spec->origin));
    const bool copies_for_reading = spec->readable && instance != NULL && instance->csr == NULL;
    if (copies_for_reading || (permutes && (*op)->values == NULL)) {
        SPT_TRY(spt_wrap_csr_copy(op, &spec->problem, copies_for_reading));
    }
    return permutes ? spt_wrap_permuted(op, spec->origin) : SPT_OK;
}

static spt_status wrap_for_dense(spt_operator **op, const spt_instance *instance,
                                 const spt_operator_spec *spec) {
    const bool device_scalars = spec->problem.device_scalars && (*op)->device->kind == SPT_CUDA;
    const bool shares =
        instance != NULL && ((const spt_spmv_state *)instance->op_state)->spmm != NULL;
    if (device_scalars != (*op)->device_scalars || (spec->any_dense && !shares)) {
        SPT_TRY(spt_wrap_epilogue(op, device_scalars, spec->scratch));
    }
    if (!spec->any_dense) {
        return SPT_OK;
    }
    return shares ? spt_wrap_shared_spmm(op, instance) : spt_wrap_columns(op, spec->scratch);
}

/* A matrix without entries only scales Y, which needs no kernel and no wrapper. */
static spt_status analyse(spt_operator **op, const spt_variant *variant,
                          const spt_operator_spec *spec) {
    const bool is_empty = spec->problem.matrix.nnz == 0;
    const bool takes_vectors = spec->problem.op != SPT_SPMM;
    const spt_instance *instance = NULL;
    spt_problem problem = spec->problem;
    const bool rounds_once = spt_is_half(spt_problem_types(&problem).vector) &&
                             (variant->kernel->flags & SPT_KERNEL_VENDOR) == 0;
    problem.device_scalars = problem.device_scalars && (is_empty || !takes_vectors || rounds_once);
    SPT_TRY(spt_wrap_instance(op, variant, &problem, &instance));
    if (is_empty) {
        return SPT_OK;
    }
    SPT_TRY(wrap_for_values(op, instance, spec));
    return takes_vectors ? wrap_for_dense(op, instance, spec) : SPT_OK;
}

static spt_status check_bytes(const spt_operator *op, int64_t byte_limit) {
    const int64_t bytes = spt_operator_footprint(op).bytes;
    SPT_CHECK(byte_limit == 0 || bytes <= byte_limit, SPT_ERROR_DECLINED,
              "would keep %lld bytes, over the memory limit of %lld", (long long)bytes,
              (long long)byte_limit);
    return SPT_OK;
}

/* From the inside out. */
static spt_status prepare(spt_operator *outermost, const spt_operator_spec *spec) {
    spt_operator *layers[MAX_DEPTH];
    int depth = 0;
    for (spt_operator *op = outermost; op != NULL; op = op->inner) {
        layers[depth++] = op;
    }
    while (depth > 0) {
        spt_operator *op = layers[--depth];
        SPT_TRY(spt_workspace_allocate(&op->memory));
        SPT_TRY(op->methods->prepare != NULL ? op->methods->prepare(op, spec) : SPT_OK);
    }
    return SPT_OK;
}

static spt_status convert(spt_operator **op, const spt_variant *variant,
                          const spt_operator_spec *spec, int64_t byte_limit) {
    SPT_TRY(analyse(op, variant, spec));
    SPT_TRY(check_bytes(*op, byte_limit));
    SPT_TRY(prepare(*op, spec));
    SPT_TRY(check_bytes(*op, byte_limit)); /* a vendor sizes its buffer only while it prepares */
    return spt_device_sync(spec->problem.device);
}

spt_status spt_operator_complete(spt_operator **op, const spt_operator_spec *spec,
                                 int64_t byte_limit) {
    SPT_TRY(wrap_for_values(op, NULL, spec));
    SPT_TRY(wrap_for_dense(op, NULL, spec));
    SPT_TRY(check_bytes(*op, byte_limit));
    return prepare(*op, spec);
}

/* A transposed operator is a permuted one, made from a copy that does not outlast the conversion.
 */
static spt_status convert_transposed(spt_operator **op, const spt_variant *variant,
                                     const spt_operator_spec *spec, int64_t byte_limit) {
    spt_workspace memory = {.device = spec->problem.device};
    spt_operator_spec transposed;
    spt_status status = spt_transpose_spec(&memory, spec, &transposed);
    status = status == SPT_OK ? convert(op, variant, &transposed, byte_limit) : status;
    if (status == SPT_OK) {
        const int64_t peak = spt_operator_footprint(*op).peak_bytes;
        (*op)->memory.peak += spt_max(memory.bytes, memory.peak - peak);
    }
    spt_workspace_free(&memory);
    return status;
}

spt_status spt_operator_create(spt_operator **op, const spt_variant *variant,
                               const spt_operator_spec *spec, int64_t byte_limit) {
    const bool copies = spt_transpose_of(&spec->problem.arguments) != SPT_NO_TRANSPOSE &&
                        (variant->kernel->flags & SPT_KERNEL_SCATTERS) == 0;
    *op = NULL;
    const spt_status status = copies ? convert_transposed(op, variant, spec, byte_limit)
                                     : convert(op, variant, spec, byte_limit);
    if (status != SPT_OK) {
        spt_operator_destroy(*op);
        *op = NULL;
    }
    return status;
}
