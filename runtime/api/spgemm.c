/* The public products of sparse matrices. */
#include "kernels/operations/spgemm.h"

#include <stdlib.h>

#include "kernels/common/pattern.h"
#include "runtime/api/arguments.h"
#include "runtime/api/destroy.h"
#include "runtime/api/import.h"
#include "runtime/api/multiply.h"
#include "runtime/api/plan.h"
#include "runtime/api/spgemm_loops.h"
#include "runtime/selector/choose_instance.h"

/* Up to this many numeric phases repay no work that only makes them faster. */
enum { FEW_CALLS = 4 };

/* A plan that has only an instance and a name, so that it is destroyed as plans are. */
struct spt_spgemm {
    spt_plan plan;
};

typedef struct request {
    const spt_csr *a;
    const spt_csr *b;
    bool is_galerkin;
    spt_spgemm_options options;
} request;

/* Clears *is_shared unless the pattern is still in the caller's arrays. */
static spt_status import_pattern(spt_workspace *memory, const spt_csr *csr, const char *name,
                                 spt_matrix *matrix, bool *is_shared) {
    spt_input input;
    spt_input_part part;
    spt_status status = spt_open_csr(memory, csr, &input);
    status = status == SPT_OK ? spt_check_size("nnz", csr->nnz, SPT_MAX_SIZE) : status;
    status = status == SPT_OK ? spt_import_csr_pattern(memory, &input, 0, csr->nnz, &part) : status;
    SPT_CHECK(status == SPT_OK, status, "%s: %s", name, spt_last_error());
    *matrix = part.matrix;
    *is_shared &= part.shares_row_ptr && part.shares_col_idx;
    return SPT_OK;
}

/* Whether a GPU can use its arrays as they are, if their indices are right. */
static bool is_plain(spt_device *device, const spt_csr *csr, spt_matrix *matrix) {
    const spt_input shape = {.rows = csr->rows, .cols = csr->cols, .type = csr->value_type};
    *matrix = spt_part_of(&shape, csr->nnz).matrix;
    matrix->row_ptr = (int32_t *)csr->row_ptr;
    matrix->col_idx = (int32_t *)csr->col_idx;
    return device->kind == SPT_CUDA && csr->location == SPT_DEVICE && csr->index_type == SPT_I32 &&
           csr->index_base == 0 && csr->nnz > 0 && csr->nnz <= SPT_MAX_SIZE &&
           spt_check_shape(&shape) == SPT_OK &&
           spt_check_array(device, spt_index_array("row_ptr", csr->row_ptr, 0, csr->rows + 1, false,
                                                   SPT_DEVICE)) == SPT_OK &&
           spt_check_array(device, spt_index_array("col_idx", csr->col_idx, 0, csr->nnz, false,
                                                   SPT_DEVICE)) == SPT_OK;
}

/* Importing waits twice for each matrix, which takes as long as a small product. So plain patterns
 * are checked together, and imported only to name a fault. */
static spt_status import_factors(spt_workspace *memory, const request *r,
                                 spt_spgemm_problem *posed) {
    spt_matrix *a = &posed->problem.matrix;
    spt_matrix *b = &posed->b;
    if (is_plain(memory->device, r->a, a) && is_plain(memory->device, r->b, b)) {
        factor_check check = {{*a, *b}, NULL};
        int32_t fault = 0;
        SPT_TRY(spt_take_counters(memory, &check.fault, 1));
        SPT_TRY(find_fault_in_factors(memory->device, &check,
                                      spt_max(spt_max(a->rows, a->nnz), spt_max(b->rows, b->nnz))));
        SPT_TRY(SPT_READ(memory->device, fault, check.fault));
        if (fault == 0) {
            return SPT_OK;
        }
    }
    bool *lends = &posed->problem.lends_pattern;
    SPT_TRY(import_pattern(memory, r->a, "A", a, lends));
    *b = *a;
    return r->b != r->a ? import_pattern(memory, r->b, r->is_galerkin ? "P" : "B", b, lends)
                        : SPT_OK;
}

static spt_status analyse(spt_workspace *memory, spt_plan *product, const request *r) {
    const int64_t calls = r->options.expected_calls;
    spt_spgemm_problem posed = {.problem = {.op = SPT_SPGEMM,
                                            .arguments = spt_spgemm_arguments(
                                                r->is_galerkin, calls > 0 && calls <= FEW_CALLS),
                                            .device = memory->device,
                                            .lends_pattern = r->options.borrow != 0}};
    SPT_TRY(import_factors(memory, r, &posed));
    if (r->options.memory_limit > 0) {
        posed.memory_limit = spt_max(r->options.memory_limit - memory->bytes, 1);
    }
    SPT_TRY(spt_name_or_choose_instance(&posed.problem, r->options.variant,
                                        product->context->profile, &product->instance));
    product->name = spt_variant_format(&product->instance->variant);
    return SPT_OK;
}

static spt_status make(spt_spgemm **product, spt_context *context, const request *r) {
    spt_spgemm *made = calloc(1, sizeof *made);
    SPT_CHECK(made != NULL, SPT_ERROR_MEMORY, "out of host memory while making a product");
    made->plan.context = context;
    spt_workspace memory = {.device = context->device, .limit = r->options.memory_limit};
    const spt_status status = spt_plan_finish(&memory, analyse(&memory, &made->plan, r));
    if (status == SPT_OK) {
        context->plans++;
        *product = made;
    } else {
        spt_plan_free(&made->plan);
    }
    return status;
}

static spt_status create(spt_spgemm **product, spt_context *context, request r,
                         const spt_spgemm_options *options) {
    SPT_CHECK(product != NULL, SPT_ERROR_INVALID, "the place for the product is NULL");
    *product = NULL;
    SPT_CHECK(context != NULL, SPT_ERROR_INVALID, "the context is NULL");
    SPT_CHECK(r.a != NULL && r.b != NULL, SPT_ERROR_INVALID, "a matrix is NULL");
    SPT_TRY(spt_spgemm_options_read(options, &r.options));
    SPT_TRY(spt_refuse_halves("a product of sparse matrices", r.a->value_type));
    int previous = 0;
    SPT_TRY(spt_device_enter(context->device, &previous));
    spt_context_free_destroyed(context);
    const spt_status status = make(product, context, &r);
    spt_device_leave(context->device, previous);
    /* Any patterns are taken, so importing and the kernels decline only for the memory limit. */
    SPT_CHECK(status != SPT_ERROR_DECLINED, SPT_ERROR_MEMORY,
              "the product does not fit in a memory_limit of %lld bytes: %s",
              (long long)r.options.memory_limit, spt_last_error());
    return status;
}

spt_status spt_spgemm_create(spt_spgemm **product, spt_context *context, const spt_csr *a,
                             const spt_csr *b, const spt_spgemm_options *options) {
    SPT_RETURN_KEEPING_ERROR(create(product, context, (request){.a = a, .b = b}, options));
}

spt_status spt_spgemm_create_galerkin(spt_spgemm **product, spt_context *context, const spt_csr *a,
                                      const spt_csr *p, const spt_spgemm_options *options) {
    SPT_RETURN_KEEPING_ERROR(
        create(product, context, (request){.a = a, .b = p, .is_galerkin = true}, options));
}

spt_status spt_spgemm_size(const spt_spgemm *product, int64_t *rows, int64_t *cols, int64_t *nnz) {
    SPT_CHECK(product != NULL, SPT_ERROR_INVALID, "the product is NULL");
    const spt_matrix c = spt_spgemm_result(product->plan.instance);
    int64_t unwanted = 0;
    *(rows != NULL ? rows : &unwanted) = c.rows;
    *(cols != NULL ? cols : &unwanted) = c.cols;
    *(nnz != NULL ? nnz : &unwanted) = c.nnz;
    return SPT_OK;
}

spt_status spt_spgemm_read_pattern(const spt_spgemm *product, void *row_ptr, void *col_idx,
                                   spt_index_type index_type, int index_base,
                                   spt_location location) {
    SPT_CHECK(product != NULL, SPT_ERROR_INVALID, "the product is NULL");
    spt_device *device = product->plan.context->device;
    const spt_matrix c = spt_spgemm_result(product->plan.instance);
    SPT_TRY(spt_check_indexing(index_type, true, index_base));
    SPT_TRY(spt_check_array(device, spt_index_array("row_ptr", row_ptr, 0, c.rows + 1,
                                                    index_type != SPT_I32, location)));
    SPT_TRY(spt_check_array(
        device, spt_index_array("col_idx", col_idx, 0, c.nnz, index_type == SPT_I64, location)));
    int previous = 0;
    SPT_TRY(spt_device_enter(device, &previous));
    const spt_status status =
        spt_plan_finish(&(spt_workspace){.device = device},
                        spt_spgemm_write_pattern(product->plan.instance, row_ptr, col_idx,
                                                 index_type, index_base, location));
    spt_device_leave(device, previous);
    return status;
}

/* A GPU loads a complex value at once. */
static spt_status check_values(const spt_instance *instance, const char *name, const void *values,
                               int64_t count) {
    spt_caller_array array = spt_value_array(values, 0, count, instance->types.storage, SPT_DEVICE);
    array.name = name;
    array.alignment = instance->device->kind == SPT_CUDA ? array.element_bytes : array.alignment;
    return spt_check_array(instance->device, array);
}

static spt_status compute(spt_instance *instance, const spt_spgemm_operands *values) {
    const spt_spgemm_step *given = spt_spgemm_state_of(instance)->steps;
    const int64_t nnz = spt_spgemm_result(instance).nnz;
    const int64_t each = spt_value_bytes(instance->types.storage);
    SPT_TRY(check_values(instance, "a_values", values->a, given->a.nnz));
    SPT_TRY(check_values(instance, "b_values", values->b, given->b.nnz));
    SPT_TRY(check_values(instance, "c_values", values->c, nnz));
    SPT_CHECK(!spt_overlap(values->c, nnz * each, values->a, given->a.nnz * each) &&
                  !spt_overlap(values->c, nnz * each, values->b, given->b.nnz * each),
              SPT_ERROR_INVALID, "c_values overlaps a_values or b_values");
    return spt_spgemm_run(instance, values);
}

spt_status spt_spgemm_compute(spt_spgemm *product, const void *a_values, const void *b_values,
                              void *c_values) {
    SPT_CHECK(product != NULL, SPT_ERROR_INVALID, "the product is NULL");
    spt_instance *instance = product->plan.instance;
    int previous = 0;
    SPT_TRY(spt_device_enter(instance->device, &previous));
    const spt_status status =
        compute(instance, &(spt_spgemm_operands){a_values, b_values, c_values});
    spt_device_leave(instance->device, previous);
    return status;
}

const char *spt_spgemm_variant(const spt_spgemm *product) {
    return product != NULL ? product->plan.name.text : "";
}

int64_t spt_spgemm_bytes(const spt_spgemm *product) {
    return product != NULL ? spt_instance_footprint(product->plan.instance).bytes : 0;
}

void spt_spgemm_destroy(spt_spgemm *product) {
    spt_plan_destroy(product != NULL ? &product->plan : NULL);
}
