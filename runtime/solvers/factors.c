/* y = P' U^-1 L^-1 P b, where L U are the incomplete factors of P A P', and in IC U is L^H. */
#include "core/storage.h"
#include "kernels/common/divide.h"
#include "kernels/operations/factor.h"
#include "kernels/operations/sptrsv.h"
#include "runtime/operators/transpose.h"
#include "runtime/selector/choose_instance.h"
#include "runtime/selector/options.h"
#include "runtime/solvers/inverse.h"
#include "runtime/solvers/rearranging.h"
#include "runtime/solvers/symbolic.h"

typedef struct factors {
    spt_operator op;
    spt_operator *solves[2]; /* with L, and with U */
    spt_matrix matrix;
    int32_t *old_of_new; /* NULL in the natural order */
    void *permuted;      /* room for a vector */

    /* For updates. */
    spt_value_map map;
    spt_instance *factorisation; /* NULL in Gauss-Seidel */
    spt_origin origins[2];       /* of each solve's values, from the factors' */
    /* Where new factors are made, so that a breakdown leaves the old ones; and then those values.
     */
    void *spare_values;
} factors;

/* Divides each column of the strict lower triangle by its element on the diagonal. */
static spt_status split(const factors *f, const spt_matrix *a) {
    for (int32_t row = 0; row < a->rows; row++) {
        const spt_number d = spt_value_get(a->type, a->values, f->map.diagonal[row]);
        SPT_TRY(d.re != 0 || d.im != 0
                    ? SPT_OK
                    : spt_zero_diagonal(f->old_of_new != NULL ? f->old_of_new[row] : row));
        for (int32_t e = a->row_ptr[row]; e < f->map.diagonal[row]; e++) {
            spt_value_set(
                a->type, a->values, e,
                spt_quotient(spt_value_get(a->type, a->values, e),
                             spt_value_get(a->type, a->values, f->map.diagonal[a->col_idx[e]])));
        }
    }
    return SPT_OK;
}

static spt_status factorise(factors *f, const void *values, void *into) {
    spt_matrix fresh = f->matrix;
    int32_t place = -1;
    fresh.values = into;
    spt_value_map_apply(&f->map, values, &fresh);
    if (f->factorisation == NULL) {
        return split(f, &fresh);
    }
    SPT_TRY(spt_factor_run(f->factorisation, &(spt_factor_operands){into, into, &place}));
    const bool sweeps = f->factorisation->arguments.values[SPT_SWEEPS_ARGUMENT] > 0;
    SPT_CHECK(place < 0, SPT_ERROR_INVALID,
              "%s breaks down in row %d (counting from 0), whose pivot is %s or not finite; %sa "
              "shift of the diagonal may avoid that",
              sweeps ? "a sweep" : "the factorisation",
              f->old_of_new != NULL ? f->old_of_new[place] : place,
              f->factorisation->variant.kernel->op == SPT_IC0 ? "zero, negative" : "zero",
              sweeps ? "the exact factors or " : "");
    return SPT_OK;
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

static spt_status apply(spt_operator *op, const spt_operands *operands) {
    const factors *f = (factors *)op;
    const spt_value_type type = op->types.vector;
    const spt_scalar one = spt_scalar_of(type, 1, 0);
    const bool permutes = f->old_of_new != NULL;
    const bool reads_x = !spt_scalar_is(type, operands->alpha, 0);
    spt_operands step = *operands;
    if (permutes) {
        step.x = step.y = f->permuted;
    }
    for (int32_t place = 0; permutes && reads_x && place < op->rows; place++) {
        spt_value_copy(type, f->permuted, place, operands->x, f->old_of_new[place]);
    }
    SPT_TRY(spt_operator_apply(f->solves[0], &step));
    step.alpha = &one;
    step.x = step.y;
    step.dense.x = step.dense.y;
    SPT_TRY(spt_operator_apply(f->solves[1], &step));
    for (int32_t place = 0; permutes && place < op->rows; place++) {
        spt_value_copy(type, operands->y, f->old_of_new[place], f->permuted, place);
    }
    return SPT_OK;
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
    spt_matrix graph;
    int32_t *new_of_old = NULL;
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, new_of_old, a->rows));
    SPT_TRY(spt_rearrange_pattern(memory, a, how, true, &graph));
    SPT_TRY(spt_multicolour_order(memory, &graph, new_of_old));
    give_back_pattern(memory, &graph);
    how->new_of_old = new_of_old;
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, f->old_of_new, a->rows));
    for (int32_t row = 0; row < a->rows; row++) {
        f->old_of_new[new_of_old[row]] = row;
    }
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
    SPT_TRY(spt_fill_pattern(memory, &unfilled, fill_level, &f->matrix));
    give_back_pattern(memory, &unfilled);
    if (how->is_hermitian) {
        spt_drop_upper_triangle(&f->matrix);
    }
    return spt_value_map_make(memory, lifetime, a, how, &f->matrix, &f->map);
}

/* IC would take such a matrix for a diagonal one. */
static spt_status check_triangle(const spt_matrix *a, bool is_upper, const spt_matrix *found) {
    for (int32_t row = 0; found->nnz == a->rows && row < a->rows; row++) {
        for (int32_t e = a->row_ptr[row]; e < a->row_ptr[row + 1]; e++) {
            SPT_CHECK(!spt_is_strictly_in(!is_upper, row, a->col_idx[e]), SPT_ERROR_INVALID,
                      "the matrix has entries only in the triangle that IC does not read; ask for "
                      "the other");
        }
    }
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
    SPT_TRY(is_ic ? check_triangle(a, is_upper, &f->matrix) : SPT_OK);
    const int64_t bytes = f->matrix.nnz * spt_value_bytes(a->type);
    SPT_TRY(spt_take_bytes(memory, SPT_KEPT, (void *)&f->matrix.values, bytes));
    return spt_take_bytes(memory, lifetime, (void *)&f->spare_values, bytes);
}

/* Whether the forced variant is a plug-in's for this operation. */
static bool forces_plugin(const spt_request *request, const spt_operation *op,
                          spt_variant *variant) {
    const char *name = request->options.variant;
    return name != NULL &&
           spt_variant_parse_among(request->extras, name, SPT_CPU, op, variant) == SPT_OK &&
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
    SPT_CHECK(request->spec.problem.device->kind == SPT_CPU, SPT_ERROR_DECLINED, SPT_NEEDS_CPU);
    if (request->spec.problem.matrix.rows == 0) {
        return spt_invert_triangle(request, how, profile, choice);
    }
    SPT_TRY(spt_make_inverse(make, request, how, profile, choice));
    choice->op->nnz = factors_in(choice->op)->matrix.nnz; /* in the wrapper for dense matrices */
    return SPT_OK;
}

int32_t spt_factored_row(const spt_operator *op, int32_t place) {
    const factors *f = factors_in(op);
    return f != NULL && f->old_of_new != NULL ? f->old_of_new[place] : place;
}
