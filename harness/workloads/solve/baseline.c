#include "harness/workloads/solve/baseline.h"

#include <stdio.h>
#include <string.h>

#include "harness/workloads/solve/loops.h"
#include "kernels/operations/factor.h"
#include "kernels/operations/sptrsv.h"
#include "kernels/registry.h"
#include "runtime/api/plan.h"
#include "runtime/api/solver.h"
#include "runtime/operators/vectors.h"
#include "runtime/solvers/inverse.h"

static int dense_cols_of(const spt_solver_options *settings) {
    return settings->method == SPT_LOBPCG ? spt_lobpcg_dense_cols(settings->eigenvalues) : 0;
}

const char *spt_baseline_product(spt_device_kind device, const spt_solver_options *settings) {
    return spt_kernel_with_flag(device, dense_cols_of(settings) > 0 ? SPT_SPMM : SPT_SPMV,
                                device == SPT_CUDA ? SPT_KERNEL_VENDOR_DEFAULT : SPT_KERNEL_PLAIN)
        ->name;
}

static spt_status vendor_variant(const spt_operation *op, spt_variant *variant) {
    return spt_variant_of(spt_kernel_with_flag(SPT_CUDA, op, SPT_KERNEL_VENDOR_DEFAULT), "",
                          variant);
}

/* The vendor's SpMM takes only the row-major shape that it was prepared for, so others are copied.
 */
typedef struct reshaped {
    spt_operator op;
    spt_operator *vendor;
    int64_t width;
    void *x;
    void *y;
} reshaped;

/* A solver's beta is 0. */
static spt_status apply_reshaped(spt_operator *op, const spt_operands *operands) {
    const reshaped *r = (reshaped *)op;
    const spt_dense_shape *given = &operands->dense;
    const spt_strides packed = {r->width, 1};
    const bool has_packed_x = given->columns == r->width && given->x.row == r->width;
    const int64_t bytes = spt_value_bytes(op->types.vector);
    const spt_operands product = {operands->alpha,
                                  has_packed_x ? operands->x : r->x,
                                  operands->beta,
                                  r->y,
                                  {r->width, packed, packed, false}};
    for (int64_t first = 0; first < given->columns; first += r->width) {
        const int64_t count = spt_min(given->columns - first, r->width);
        const column_copy in = {
            op->types.vector, count, (const char *)operands->x + first * given->x.col * bytes,
            given->x,         r->x,  packed};
        const column_copy out = {op->types.vector,
                                 count,
                                 r->y,
                                 packed,
                                 (char *)operands->y + first * given->y.col * bytes,
                                 given->y};
        SPT_TRY(has_packed_x ? SPT_OK : copy_row_of_columns(op->device, &in, op->rows));
        SPT_TRY(spt_operator_apply(r->vendor, &product));
        SPT_TRY(copy_row_of_columns(op->device, &out, op->rows));
    }
    return SPT_OK;
}

static void free_vendor(spt_operator *op) { spt_operator_destroy(((reshaped *)op)->vendor); }

static spt_status convert_piece(void *argument, const spt_csr_piece *piece) {
    reshaped *r = argument;
    const spt_operator_spec spec = {
        .problem = {.op = SPT_SPMM,
                    .arguments = spt_product_arguments(r->width, SPT_ROW_MAJOR, SPT_NO_TRANSPOSE),
                    .device = r->op.device,
                    .matrix = piece->matrix,
                    .lends_pattern = true}};
    spt_variant variant;
    SPT_TRY(vendor_variant(SPT_SPMM, &variant));
    return spt_operator_create(&r->vendor, &variant, &spec, 0);
}

/* No plan may have that kernel, so it takes over from a plain one. */
static spt_status give_vendor_spmm(spt_plan *plan, int64_t width) {
    static const spt_operator_methods methods = {.apply = apply_reshaped, .free = free_vendor};
    SPT_TRY(spt_wrap(&plan->op->inner, &methods, sizeof(reshaped)));
    reshaped *r = (reshaped *)plan->op->inner;
    const int64_t bytes = r->op.rows * width * spt_value_bytes(r->op.types.vector);
    r->width = width;
    SPT_TRY(spt_take_bytes(&r->op.memory, SPT_KEPT, (void *)&r->x, bytes));
    SPT_TRY(spt_take_bytes(&r->op.memory, SPT_KEPT, (void *)&r->y, bytes));
    SPT_TRY(spt_operator_visit_csr(r->op.inner, (spt_csr_visitor){convert_piece, r}));
    plan->name = spt_variant_format(&r->vendor->variant);
    return spt_device_fill(r->op.device, r->x, 0, bytes);
}

typedef struct factors {
    spt_operator op;
    spt_operator *solves[2];
    void *between;
} factors;

static spt_status apply(spt_operator *op, const spt_operands *operands) {
    const factors *f = (factors *)op;
    spt_operands step = *operands;
    step.y = f->between;
    SPT_TRY(spt_operator_apply(f->solves[0], &step));
    step =
        (spt_operands){SPT_REAL(op, 1), f->between, operands->beta, operands->y, SPT_VECTOR_SHAPE};
    return spt_operator_apply(f->solves[1], &step);
}

static spt_footprint footprint(const spt_operator *op) {
    return spt_footprint_of_pair(((const factors *)op)->solves);
}

static void free_solves(spt_operator *op) {
    spt_operator_destroy(((factors *)op)->solves[0]);
    spt_operator_destroy(((factors *)op)->solves[1]);
}

/* Replaces the problem's values by the factors'. */
static spt_status factorise(spt_workspace *memory, spt_problem *problem) {
    spt_factor_operands operands = {.values = problem->matrix.values};
    spt_instance *instance = NULL;
    spt_variant variant;
    SPT_TRY(vendor_variant(problem->op, &variant));
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, operands.broken_row, 1));
    SPT_TRY(spt_take_bytes(memory, SPT_SCRATCH, (void *)&operands.factors,
                           problem->matrix.nnz * spt_value_bytes(problem->matrix.type)));
    SPT_TRY(spt_instance_create(&instance, &variant, problem));
    const spt_status status = spt_factor_run(instance, &operands);
    spt_instance_destroy(instance);
    problem->matrix.values = operands.factors;
    return status;
}

/* IC's second solve gets a transposed copy, which is the vendor's faster way. */
static spt_status make_factors(factors *f, const spt_matrix *a, bool is_ic) {
    spt_operator_spec spec = {.problem = {.op = is_ic ? SPT_IC0 : SPT_ILU0,
                                          .device = f->op.device,
                                          .matrix = *a,
                                          .constant_values = true,
                                          .lends_pattern = true}};
    const spt_arguments triangles[] = {
        spt_sptrsv_arguments(false, !is_ic, SPT_NO_TRANSPOSE),
        spt_sptrsv_arguments(!is_ic, false, is_ic ? SPT_CONJUGATE_TRANSPOSE : SPT_NO_TRANSPOSE)};
    spt_variant variant;
    SPT_TRY(factorise(&f->op.memory, &spec.problem));
    spec.problem.op = SPT_SPTRSV;
    SPT_TRY(vendor_variant(SPT_SPTRSV, &variant));
    for (int at = 0; at < SPT_COUNT(f->solves); at++) {
        spec.problem.arguments = triangles[at];
        SPT_TRY(spt_operator_create(&f->solves[at], &variant, &spec, 0));
    }
    spt_workspace_free_scratch(&f->op.memory);
    return spt_take_bytes(&f->op.memory, SPT_KEPT, (void *)&f->between,
                          a->rows * spt_value_bytes(a->type));
}

static spt_status give_factors(spt_solver *solver, const spt_matrix *a, const char *name) {
    static const spt_operator_methods methods = {
        .apply = apply, .footprint = footprint, .free = free_solves};
    spt_plan **plan = &solver->plans.preconditioners[0].plan;
    spt_operator *op = NULL;
    SPT_TRY(spt_wrap(&op, &methods, sizeof(factors)));
    op->device = op->memory.device = solver->plans.context->device;
    op->types = spt_types_of(a->type);
    op->rows = op->cols = a->rows;
    SPT_TRY(spt_plan_around(plan, solver->plans.context, op));
    (void)snprintf((*plan)->name.text, sizeof(*plan)->name.text, "%s", name);
    SPT_TRY(make_factors((factors *)op, a, strcmp(name, "ic0") == 0));
    (*plan)->bytes = spt_operator_footprint(op).bytes;
    return SPT_OK;
}

spt_status spt_baseline_solver_create(spt_solver **solver, spt_context *context,
                                      const spt_matrix *matrix, spt_solver_options settings,
                                      spt_options options) {
    const spt_csr csr = spt_matrix_as_csr(matrix, SPT_DEVICE);
    const char *name = settings.preconditioner;
    const bool has_vendor_factors = context->device->kind == SPT_CUDA &&
                                    (strcmp(name, "ic0") == 0 || strcmp(name, "ilu0") == 0);
    settings.preconditioner = has_vendor_factors ? "none" : name;
    const int width = context->device->kind == SPT_CUDA ? dense_cols_of(&settings) : 0;
    options.variant = width > 0 ? spt_kernel_with_flag(SPT_CUDA, SPT_SPMM, SPT_KERNEL_PLAIN)->name
                                : spt_baseline_product(context->device->kind, &settings);
    SPT_TRY(spt_solver_create(solver, context, &csr, &settings, &options));
    (*solver)->linear.krylov.takes_steps = false;
    SPT_TRY(width > 0 ? give_vendor_spmm((*solver)->plans.product, width) : SPT_OK);
    return has_vendor_factors ? give_factors(*solver, matrix, name) : SPT_OK;
}
