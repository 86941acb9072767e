/* y = P' U^-1 L^-1 P b, where L U are the incomplete factors of P A P', and in IC U is L^H. */
#include <string.h>

#include "core/storage.h"
#include "kernels/operations/factor.h"
#include "kernels/operations/sptrsv.h"
#include "runtime/operators/transpose.h"
#include "runtime/selector/choose_instance.h"
#include "runtime/selector/options.h"
#include "runtime/solvers/factors_loops.h"
#include "runtime/solvers/inverse.h"
#include "runtime/solvers/rearranging.h"
#include "runtime/solvers/symbolic.h"

typedef struct factors {
    spt_operator op;
    spt_operator *solves[2]; /* with L, and with U */
    spt_matrix matrix;
    int32_t *old_of_new; /* NULL in the natural order */
    int32_t *new_of_old;
    void *permuted; /* room for a vector */

    /* For updates. */
    spt_value_map map;
    int32_t *broken_row;
    spt_instance *factorisation; /* NULL in Gauss-Seidel */
    spt_origin origins[2];       /* of each solve's values, from the factors' */
    /* Where new factors are made, so that a breakdown leaves the old ones; and then those values.
     */
    void *spare_values;
} factors;

/* From a place in the factors to the caller's row. */
static spt_status name_row(const factors *f, int32_t *row) {
    return f->old_of_new != NULL ? SPT_READ(f->op.device, *row, f->old_of_new + *row) : SPT_OK;
}

/* Gauss-Seidel's factors. */
static spt_status split(const factors *f, const spt_matrix *a) {
    spt_device *device = f->op.device;
    const splitting p = {*a, f->map.diagonal, spt_row_shift(device)};
    int32_t row = 0;
    SPT_TRY(spt_find_zero_on_diagonal(device, &f->map, a, f->broken_row, &row));
    if (row == SPT_NO_ROW) {
        return divide_lower_columns(device, &p, (int64_t)a->rows << p.shift);
    }
    SPT_TRY(name_row(f, &row));
    return spt_zero_diagonal(row);
}

static spt_status factorise(factors *f, const void *values, void *into) {
    spt_matrix fresh = f->matrix;
    int32_t row = -1;
    fresh.values = into;
    SPT_TRY(spt_value_map_apply(f->op.device, &f->map, values, &fresh));
    if (f->factorisation == NULL) {
        return split(f, &fresh);
    }
    SPT_TRY(spt_factor_run(f->factorisation, &(spt_factor_operands){into, into, f->broken_row}));
    SPT_TRY(SPT_READ(f->op.device, row, f->broken_row));
    if (row == -1) {
        return SPT_OK;
    }
    SPT_CHECK(row >= 0 && row < fresh.rows, SPT_ERROR_INVALID,
              "%s gave %d as the broken row, of %d rows", f->factorisation->variant.kernel->name,
              row, fresh.rows);
    const bool sweeps = f->factorisation->arguments.values[SPT_SWEEPS_ARGUMENT] > 0;
    SPT_TRY(name_row(f, &row));
    return SPT_FAIL(
        SPT_ERROR_INVALID,
        "%s breaks down in row %d (counting from 0), whose pivot is %s or not finite; %sa "
        "shift of the diagonal may avoid that",
        sweeps ? "a sweep" : "the factorisation", row,
        f->factorisation->variant.kernel->op == SPT_IC0 ? "zero, negative" : "zero",
        sweeps ? "the exact factors or " : "");
}

/* Sets the values of the matrix that solve `at` reads. */
static spt_status find_values(const factors *f, int at, spt_matrix *matrix) {
    const bool moves = f->origins[at].of_entry != NULL || spt_changes_values(f->origins[at]);
    matrix->values = moves ? f->spare_values : f->matrix.values;
    return moves ? spt_move_values(f->op.device, f->matrix.values, f->origins[at], matrix) : SPT_OK;
}

static spt_status update_values(spt_operator *op, const void *values) {
    factors *f = (factors *)op;
    void *fresh = f->spare_values;
    SPT_TRY(factorise(f, values, fresh));
    f->spare_values = f->matrix.values;
    f->matrix.values = fresh;
    for (int at = 0; at < SPT_COUNT(f->solves); at++) {
        spt_matrix read = f->matrix;
        SPT_TRY(find_values(f, at, &read));
        SPT_TRY(spt_operator_update_values(f->solves[at], read.values));
    }
    return SPT_OK;
}

/* to[i] = from[source_of[i]] */
static spt_status permute(const factors *f, const void *from, const int32_t *source_of, void *to) {
    const spt_matrix vector = {.nnz = f->op.rows, .type = f->op.types.vector, .values = to};
    return spt_move_values(f->op.device, from, (spt_origin){.of_entry = source_of}, &vector);
}

static spt_status apply(spt_operator *op, const spt_operands *operands) {
    const factors *f = (factors *)op;
    const spt_scalar one = spt_scalar_of(op->types.vector, 1, 0);
    const bool permutes = f->old_of_new != NULL;
    spt_operands step = *operands;
    if (permutes) {
        step.x = step.y = f->permuted;
        SPT_TRY(spt_scalar_is(op->types.vector, operands->alpha, 0)
                    ? SPT_OK
                    : permute(f, operands->x, f->old_of_new, f->permuted));
    }
    SPT_TRY(spt_operator_apply(f->solves[0], &step));
    step.alpha = &one;
    step.x = step.y;
    step.dense.x = step.dense.y;
    SPT_TRY(spt_operator_apply(f->solves[1], &step));
    return permutes ? permute(f, f->permuted, f->new_of_old, operands->y) : SPT_OK;
}

static spt_status visit_csr(const spt_operator *op, spt_csr_visitor visitor) {
    return visitor.visit(visitor.argument,
                         &(spt_csr_piece){.matrix = ((const factors *)op)->matrix});
}

static spt_footprint footprint(const spt_operator *op) {
    const factors *f = (const factors *)op;
    const spt_footprint solves = spt_footprint_of_pair(f->solves);
    const spt_footprint own =
        f->factorisation != NULL ? spt_instance_footprint(f->factorisation) : (spt_footprint){0, 0};
    return (spt_footprint){solves.bytes + own.bytes, solves.peak_bytes + own.peak_bytes};
}

static void free_parts(spt_operator *op) {
    const factors *f = (factors *)op;
    spt_operator_destroy(f->solves[0]);
    spt_operator_destroy(f->solves[1]);
    spt_instance_destroy(f->factorisation);
}

static const spt_operator_methods methods = {.apply = apply,
                                             .update_values = update_values,
                                             .visit_csr = visit_csr,
                                             .footprint = footprint,
                                             .free = free_parts};

static void give_back_pattern(spt_workspace *memory, const spt_matrix *m) {
    spt_give_back(memory, m->row_ptr);
    spt_give_back(memory, m->col_idx);
}

static spt_status colour(factors *f, const spt_matrix *a, spt_rearranging *how) {
    spt_workspace *memory = &f->op.memory;
    spt_rearranging folding = *how;
    spt_matrix lower;
    folding.is_hermitian = true;
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, f->new_of_old, a->rows));
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, f->old_of_new, a->rows));
    SPT_TRY(spt_rearrange_pattern(memory, a, &folding, false, &lower));
    SPT_TRY(spt_multicolour_order(memory, &lower, f->new_of_old, f->old_of_new));
    give_back_pattern(memory, &lower);
    how->new_of_old = f->new_of_old;
    return spt_take_bytes(memory, SPT_KEPT, (void *)&f->permuted,
                          a->rows * spt_value_bytes(a->type));
}

static spt_status find_pattern(factors *f, spt_lifetime lifetime, const spt_matrix *a,
                               const spt_rearranging *how, int fill_level) {
    spt_workspace *memory = &f->op.memory;
    spt_matrix unfilled;
    if (fill_level == 0) {
        return spt_rearrange(memory, lifetime, a, how, &f->matrix, &f->map);
    }
    SPT_TRY(spt_rearrange_pattern(memory, a, how, how->is_hermitian, &unfilled));
    SPT_TRY(spt_fill_pattern(memory, &unfilled, fill_level, how->is_hermitian, &f->matrix));
    give_back_pattern(memory, &unfilled);
    return spt_value_map_make(memory, lifetime, a, how, &f->matrix, &f->map);
}

/* IC would take such a matrix for a diagonal one. */
static spt_status check_triangle(const factors *f, const spt_matrix *a, bool is_upper) {
    spt_device *device = f->op.device;
    int32_t has_other = 0;
    if (f->matrix.nnz == a->rows) {
        SPT_TRY(SPT_FILL(device, f->broken_row, 0, 1));
        SPT_TRY(
            find_in_triangle(device, &(triangle_search){*a, !is_upper, f->broken_row}, a->rows));
        SPT_TRY(SPT_READ(device, has_other, f->broken_row));
    }
    SPT_CHECK(
        has_other == 0, SPT_ERROR_INVALID,
        "the matrix has entries only in the triangle that IC does not read; ask for the other");
    return SPT_OK;
}

static spt_status analyse(factors *f, const spt_problem *problem,
                          const spt_inverse_options *solve) {
    spt_workspace *memory = &f->op.memory;
    const spt_matrix *a = &problem->matrix;
    const bool is_ic = solve->kind == SPT_IC;
    const bool is_upper = spt_is_upper(&problem->arguments);
    const spt_lifetime lifetime = problem->constant_values ? SPT_SCRATCH : SPT_KEPT;
    spt_rearranging how = {.reads_lower = !is_ic || !is_upper,
                           .reads_upper = !is_ic || is_upper,
                           .reads_diagonal = true,
                           .shift = solve->shift,
                           .is_hermitian = is_ic};
    SPT_TRY(solve->ordering == SPT_MULTICOLOUR_ORDER ? colour(f, a, &how) : SPT_OK);
    SPT_TRY(find_pattern(f, lifetime, a, &how, solve->fill_level));
    spt_keep(memory, f->matrix.row_ptr);
    spt_keep(memory, f->matrix.col_idx);
    SPT_TRY(SPT_TAKE(memory, lifetime, f->broken_row, 1));
    SPT_TRY(is_ic ? check_triangle(f, a, is_upper) : SPT_OK);
    const int64_t bytes = f->matrix.nnz * spt_value_bytes(a->type);
    SPT_TRY(spt_take_bytes(memory, SPT_KEPT, (void *)&f->matrix.values, bytes));
    return spt_take_bytes(memory, lifetime, (void *)&f->spare_values, bytes);
}

/* Whether the forced variant is a plug-in's for this operation. */
static bool forces_plugin(const spt_request *request, const spt_operation *op,
                          spt_variant *variant) {
    const char *name = request->options.variant;
    return name != NULL &&
           spt_variant_parse_among(request->extras, name, request->spec.problem.device->kind, op,
                                   variant) == SPT_OK &&
           (variant->kernel->flags & SPT_KERNEL_PLUGIN) != 0;
}

/* Leaves the forced variant in the request only if it is for the solves too. */
static spt_status force_factorisation(factors *f, const spt_problem *problem,
                                      const spt_variant *variant, spt_request *request) {
    const char *name = request->options.variant;
    SPT_CHECK(spt_options_allow(&request->options, variant) == SPT_OK, SPT_ERROR_INVALID,
              "%s cannot be forced: %s", name, spt_last_error());
    const spt_status status = spt_instance_create(&f->factorisation, variant, problem);
    SPT_CHECK(status == SPT_OK, status, "%s: %s", name, spt_last_error());
    spt_variant solve;
    request->options.variant = forces_plugin(request, SPT_SPTRSV, &solve) ? name : NULL;
    return SPT_OK;
}

static spt_status factorise_first(factors *f, spt_request *request,
                                  const spt_inverse_options *solve, const spt_profile *profile) {
    const spt_problem *given = &request->spec.problem;
    const spt_problem problem = {.op = solve->kind == SPT_IC ? SPT_IC0 : SPT_ILU0,
                                 .arguments.values[SPT_SWEEPS_ARGUMENT] = solve->sweeps,
                                 .device = given->device,
                                 .matrix = f->matrix,
                                 .lends_pattern = true};
    const bool is_as_given =
        solve->fill_level == 0 && f->old_of_new == NULL && given->matrix.nnz > 0;
    spt_variant forced;
    SPT_TRY(forces_plugin(request, problem.op, &forced)
                ? force_factorisation(f, &problem, &forced, request)
                : spt_choose_instance(&problem, request->options.deterministic ? NULL : profile,
                                      request->extras, is_as_given ? &given->matrix : &f->matrix,
                                      &f->factorisation));
    SPT_TRY(factorise(f, given->matrix.values, f->matrix.values));
    if (given->constant_values) {
        spt_instance_destroy(f->factorisation);
        f->factorisation = NULL;
    }
    return SPT_OK;
}

/* Replaces L and its conjugate transpose by the upper triangle L^H. */
static spt_status mirror(factors *f, spt_problem *upper) {
    int32_t *of_entry = NULL;
    SPT_TRY(spt_transpose_pattern(&f->op.memory, &f->matrix, &upper->matrix, &of_entry));
    spt_keep(&f->op.memory, upper->constant_values ? NULL : of_entry);
    f->origins[1].of_entry = of_entry;
    f->origins[1].conjugates = spt_is_complex(f->matrix.type);
    upper->arguments = spt_sptrsv_arguments(true, false, SPT_NO_TRANSPOSE);
    return SPT_OK;
}

/* An exact solve gets its values rounded and transposed, or it would keep a copy of them for that.
 */
static spt_status make_solve(int at, const spt_request *request, const spt_inversion *how,
                             const spt_profile *profile, spt_choice *choice) {
    factors *f = (factors *)choice->op;
    const bool is_ic = how->options.kind == SPT_IC;
    const spt_arguments triangles[] = {
        spt_sptrsv_arguments(false, !is_ic, SPT_NO_TRANSPOSE),
        spt_sptrsv_arguments(!is_ic, false, is_ic ? SPT_CONJUGATE_TRANSPOSE : SPT_NO_TRANSPOSE)};
    spt_inversion each = {.storage = how->storage,
                          .options = {.method = how->options.method, .steps = how->options.steps}};
    spt_request triangle = spt_inner_request(request, SPT_SPTRSV, triangles[at], &f->matrix);
    spt_problem *problem = &triangle.spec.problem;
    if (how->options.method == SPT_INVERSE_EXACT) {
        problem->is_rounded = spt_storage_rounds(how->storage, f->matrix.type);
        f->origins[at].storage = problem->is_rounded ? how->storage : SPT_STORE_AS_GIVEN;
        each.storage = SPT_STORE_AS_GIVEN;
        SPT_TRY(is_ic && at == 1 ? mirror(f, problem) : SPT_OK);
        SPT_TRY(find_values(f, at, &problem->matrix));
    }
    spt_choice inner = {0};
    const spt_status status = spt_invert_triangle(&triangle, &each, profile, &inner);
    f->solves[at] = spt_adopt(choice, &inner);
    return status;
}

static spt_status make(const spt_request *request, const spt_inversion *how,
                       const spt_profile *profile, spt_choice *choice) {
    SPT_TRY(spt_start_inverse(request, &methods, sizeof(factors), choice));
    factors *f = (factors *)choice->op;
    spt_request rest = *request;
    SPT_TRY(analyse(f, &request->spec.problem, &how->options));
    SPT_TRY(how->is_gauss_seidel
                ? factorise(f, request->spec.problem.matrix.values, f->matrix.values)
                : factorise_first(f, &rest, &how->options, profile));
    for (int at = 0; at < SPT_COUNT(f->solves); at++) {
        SPT_TRY(make_solve(at, &rest, how, profile, choice));
    }
    f->op.takes_rows =
        f->old_of_new == NULL && f->solves[0]->takes_rows && f->solves[1]->takes_rows;
    return SPT_OK;
}

static const factors *factors_in(const spt_operator *op) {
    while (op != NULL && op->methods != &methods) {
        op = op->inner;
    }
    return (const factors *)op;
}

spt_status spt_invert_factors(const spt_request *request, const spt_inversion *how,
                              const spt_profile *profile, spt_choice *choice) {
    if (request->spec.problem.matrix.rows == 0) {
        return spt_invert_triangle(request, how, profile, choice);
    }
    SPT_TRY(spt_make_inverse(make, request, how, profile, choice));
    choice->op->nnz = factors_in(choice->op)->matrix.nnz; /* in the wrapper for dense matrices */
    return SPT_OK;
}

spt_status spt_read_factored_order(const spt_operator *op, int64_t *rows) {
    const factors *f = factors_in(op);
    const bool permutes = f != NULL && f->old_of_new != NULL;
    SPT_TRY(permutes ? spt_device_read(op->device, rows, f->old_of_new,
                                       op->rows * (int64_t)sizeof(int32_t))
                     : SPT_OK);
    for (int32_t place = op->rows - 1; place >= 0; place--) { /* widens them in place */
        int32_t row = place;
        if (permutes) {
            memcpy(&row, (const char *)rows + place * sizeof row, sizeof row);
        }
        rows[place] = row;
    }
    return SPT_OK;
}
