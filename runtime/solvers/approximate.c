/* A triangle's inverse by products alone. With T = D + N:
 *
 *     ISAI     y = M b, where M T equals I on M's pattern
 *     Jacobi   y = c = D^-1 b, and then y = c - (D^-1 N) y for each further sweep */
#include "kernels/operations/sptrsv.h"
#include "runtime/solvers/approximate_loops.h"
#include "runtime/solvers/inverse.h"
#include "runtime/solvers/rearranging.h"
#include "runtime/solvers/symbolic.h"

enum { DEFAULT_SWEEPS = 3 };
enum { FIRST, REPEATED, PRODUCTS }; /* M or D^-1; and D^-1 N */

typedef struct approximate {
    spt_operator op;
    spt_operator *products[PRODUCTS];
    int sweeps; /* 1 in ISAI */
    void *room[2];

    /* For updates. */
    bool is_upper;
    spt_value_map map;
    spt_matrix triangle;
    spt_matrix matrices[PRODUCTS];
    int32_t *zero_row;
} approximate;

static derivation derivation_of(const approximate *a, int at) {
    return (derivation){a->triangle, a->map.diagonal, a->is_upper, spt_row_shift(a->op.device),
                        a->matrices[at]};
}

/* The products' values, from the triangle's. */
static spt_status derive_values(const approximate *a, const void *values) {
    spt_device *device = a->op.device;
    const derivation first = derivation_of(a, FIRST);
    const derivation repeated = derivation_of(a, REPEATED);
    int32_t row = 0;
    SPT_TRY(spt_value_map_apply(device, &a->map, values, &a->triangle));
    SPT_TRY(spt_find_zero_on_diagonal(device, &a->map, &a->triangle, a->zero_row, &row));
    SPT_TRY(row == SPT_NO_ROW ? SPT_OK : spt_zero_diagonal(row));
    SPT_TRY(invert_row(device, &first, a->op.rows));
    return a->sweeps > 1
               ? scale_strict_row(device, &repeated, (int64_t)a->op.rows << repeated.shift)
               : SPT_OK;
}

static spt_status update_values(spt_operator *op, const void *values) {
    const approximate *a = (approximate *)op;
    SPT_TRY(derive_values(a, values));
    for (int at = 0; at < PRODUCTS && a->products[at] != NULL; at++) {
        SPT_TRY(spt_operator_update_values(a->products[at], a->matrices[at].values));
    }
    return SPT_OK;
}

static spt_status apply(spt_operator *op, const spt_operands *operands) {
    const approximate *a = (approximate *)op;
    const spt_scalar one = spt_scalar_of(op->types.vector, 1, 0);
    const spt_scalar minus_one = spt_scalar_of(op->types.vector, -1, 0);
    const int64_t bytes = op->rows * spt_value_bytes(op->types.vector);
    spt_operands first = *operands;
    first.y = a->sweeps == 1 && operands->x != operands->y ? operands->y : a->room[0];
    SPT_TRY(spt_operator_apply(a->products[FIRST], &first));
    const void *last = first.y;
    for (int left = a->sweeps - 1; left > 0; left--) {
        void *next = left % 2 == 1 ? operands->y : a->room[1];
        SPT_TRY(spt_device_copy(op->device, next, first.y, bytes));
        SPT_TRY(spt_operator_apply(a->products[REPEATED], &(spt_operands){&minus_one, last, &one,
                                                                          next, SPT_VECTOR_SHAPE}));
        last = next;
    }
    return last != operands->y ? spt_device_copy(op->device, operands->y, last, bytes) : SPT_OK;
}

static spt_footprint footprint(const spt_operator *op) {
    return spt_footprint_of_pair(((const approximate *)op)->products);
}

static void free_products(spt_operator *op) {
    for (int at = 0; at < PRODUCTS; at++) {
        spt_operator_destroy(((approximate *)op)->products[at]);
    }
}

typedef spt_status pattern_loop(spt_device *device, const derivation *d, int64_t count);

static spt_status derive_pattern(approximate *a, int at, int32_t nnz, pattern_loop *loop) {
    spt_matrix *m = &a->matrices[at];
    *m = (spt_matrix){a->op.rows, a->op.rows, nnz, .type = a->triangle.type};
    SPT_TRY(SPT_TAKE(&a->op.memory, SPT_SCRATCH, m->row_ptr, m->rows + 1));
    SPT_TRY(SPT_TAKE(&a->op.memory, SPT_SCRATCH, m->col_idx, nnz));
    const derivation d = derivation_of(a, at);
    return loop(a->op.device, &d, m->rows + 1);
}

static spt_status take_values(spt_workspace *memory, spt_lifetime lifetime, spt_matrix *m) {
    if (lifetime == SPT_KEPT) {
        spt_keep(memory, m->row_ptr);
        spt_keep(memory, m->col_idx);
    }
    return spt_take_bytes(memory, lifetime, (void *)&m->values, m->nnz * spt_value_bytes(m->type));
}

/* D^-1 is the approximate inverse on the pattern of T^0. */
static spt_status analyse(approximate *a, const spt_problem *problem, int power) {
    spt_workspace *memory = &a->op.memory;
    const spt_lifetime lifetime = problem->constant_values ? SPT_SCRATCH : SPT_KEPT;
    const bool is_unit = spt_is_unit(&problem->arguments);
    const spt_rearranging how = {.reads_lower = !a->is_upper,
                                 .reads_upper = a->is_upper,
                                 .reads_diagonal = !is_unit,
                                 .shift = is_unit};
    SPT_TRY(spt_rearrange(memory, lifetime, &problem->matrix, &how, &a->triangle, &a->map));
    SPT_TRY(take_values(memory, lifetime, &a->triangle));
    a->matrices[FIRST] = a->triangle;
    SPT_TRY(power == 0  ? derive_pattern(a, FIRST, a->op.rows, list_diagonal)
            : power > 1 ? spt_power_pattern(memory, &a->triangle, power, &a->matrices[FIRST])
                        : SPT_OK);
    SPT_TRY(take_values(memory, lifetime, &a->matrices[FIRST]));
    SPT_TRY(SPT_TAKE(memory, lifetime, a->zero_row, 1));
    if (a->sweeps > 1) {
        SPT_TRY(derive_pattern(a, REPEATED, a->triangle.nnz - a->op.rows, start_strict_row));
        SPT_TRY(take_values(memory, lifetime, &a->matrices[REPEATED]));
    }
    for (int at = 0; at < (a->sweeps > 2 ? 2 : 1); at++) {
        SPT_TRY(spt_take_bytes(memory, SPT_KEPT, (void *)&a->room[at],
                               a->op.rows * spt_value_bytes(a->op.types.vector)));
    }
    return SPT_OK;
}

static spt_status make(const spt_request *request, const spt_inversion *how,
                       const spt_profile *profile, spt_choice *choice) {
    static const spt_operator_methods methods = {.apply = apply,
                                                 .update_values = update_values,
                                                 .footprint = footprint,
                                                 .free = free_products};
    const spt_problem *problem = &request->spec.problem;
    const spt_inverse_options *solve = &how->options;
    const bool is_isai = solve->method == SPT_INVERSE_ISAI;
    SPT_TRY(spt_start_inverse(request, &methods, sizeof(approximate), choice));
    approximate *a = (approximate *)choice->op;
    a->is_upper = spt_is_upper(&problem->arguments);
    a->sweeps = is_isai ? 1 : solve->steps > 0 ? solve->steps : DEFAULT_SWEEPS;
    SPT_TRY(analyse(a, problem, is_isai ? (int)spt_max(solve->steps, 1) : 0));
    SPT_TRY(derive_values(a, problem->matrix.values));
    for (int at = a->sweeps > 1 ? REPEATED : FIRST; at >= FIRST; at--) {
        SPT_TRY(spt_choose_product(request, &a->matrices[at], how->storage, profile, choice,
                                   &a->products[at]));
    }
    return SPT_OK;
}

spt_status spt_invert_triangle(const spt_request *request, const spt_inversion *how,
                               const spt_profile *profile, spt_choice *choice) {
    const spt_problem *problem = &request->spec.problem;
    SPT_TRY(spt_check_square(&problem->matrix));
    return how->options.method == SPT_INVERSE_EXACT || problem->matrix.rows == 0
               ? spt_choose_rounded(request, how->storage, profile, choice)
               : spt_make_inverse(make, request, how, profile, choice);
}
