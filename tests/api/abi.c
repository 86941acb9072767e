/* What compiled programs and plug-ins rely on, for 64-bit Linux. Add to it; never change it. */
#include <sparsetune_kernel.h>

#include "tests/api/fixture.h"

typedef struct fact {
    const char *name;
    size_t found;
    size_t released;
} fact;

#define IS(name, value) {#name, name, value}
#define AT(type, member, offset) {#type "." #member, offsetof(type, member), offset}
#define SIZE(type, bytes) {"the size of " #type, sizeof(type), bytes}

#define ASSERT_KEPT(...) assert_kept((const fact[]){__VA_ARGS__, {NULL, 0, 0}})

static void assert_kept(const fact *facts) {
    for (const fact *f = facts; f->name != NULL; f++) {
        if (f->found != f->released) {
            fail_msg("%s is %zu, but was released as %zu", f->name, f->found, f->released);
        }
    }
}

static void enums_keep_their_values(void **state) {
    (void)state;
    ASSERT_KEPT(IS(SPT_OK, 0), IS(SPT_ERROR_INVALID, 1), IS(SPT_ERROR_DECLINED, 2),
                IS(SPT_ERROR_MEMORY, 3), IS(SPT_ERROR_DEVICE, 4), IS(SPT_ERROR_IO, 5),
                IS(SPT_ERROR_NOT_CONVERGED, 6));
    ASSERT_KEPT(IS(SPT_F32, 1), IS(SPT_F64, 2), IS(SPT_C64, 3), IS(SPT_C128, 4), IS(SPT_F16, 5),
                IS(SPT_BF16, 6));
    ASSERT_KEPT(IS(SPT_I32, 0), IS(SPT_I64, 1), IS(SPT_I64_I32, 2));
    ASSERT_KEPT(IS(SPT_HOST, 0), IS(SPT_DEVICE, 1));
    ASSERT_KEPT(IS(SPT_NO_TRANSPOSE, 0), IS(SPT_TRANSPOSE, 1), IS(SPT_CONJUGATE_TRANSPOSE, 2));
    ASSERT_KEPT(IS(SPT_ROW_MAJOR, 0), IS(SPT_COL_MAJOR, 1));
    ASSERT_KEPT(IS(SPT_EFFORT_PREDICT, 0), IS(SPT_EFFORT_MEASURE, 1));
    ASSERT_KEPT(IS(SPT_GENERAL, 0), IS(SPT_SYMMETRIC, 1), IS(SPT_HERMITIAN, 2));
    ASSERT_KEPT(IS(SPT_BOTH_TRIANGLES, 0), IS(SPT_LOWER_TRIANGLE, 1), IS(SPT_UPPER_TRIANGLE, 2));
    ASSERT_KEPT(IS(SPT_STORE_AS_GIVEN, 0), IS(SPT_STORE_F32, 1), IS(SPT_STORE_BF16, 2));
    ASSERT_KEPT(IS(SPT_TRIANGULAR, 0), IS(SPT_ILU, 1), IS(SPT_IC, 2));
    ASSERT_KEPT(IS(SPT_INVERSE_EXACT, 0), IS(SPT_INVERSE_JACOBI, 1), IS(SPT_INVERSE_ISAI, 2));
    ASSERT_KEPT(IS(SPT_NATURAL_ORDER, 0), IS(SPT_MULTICOLOUR_ORDER, 1));
    ASSERT_KEPT(IS(SPT_CG, 0), IS(SPT_BICGSTAB, 1), IS(SPT_GMRES, 2), IS(SPT_LOBPCG, 3));
    ASSERT_KEPT(IS(SPT_SOLVE_CONVERGED, 0), IS(SPT_SOLVE_NOT_CONVERGED, 1),
                IS(SPT_SOLVE_BREAKDOWN, 2), IS(SPT_SOLVE_INACCURATE, 3));
    ASSERT_KEPT(IS(SPT_PLUGIN_CPU, 1), IS(SPT_PLUGIN_CUDA, 2));
    ASSERT_KEPT(IS(SPT_PLUGIN_SPMV, 0), IS(SPT_PLUGIN_SPMM, 1), IS(SPT_PLUGIN_SPTRSV, 2),
                IS(SPT_PLUGIN_ILU0, 3), IS(SPT_PLUGIN_IC0, 4));
    ASSERT_KEPT(IS(SPT_PLUGIN_F32, 1), IS(SPT_PLUGIN_F64, 2), IS(SPT_PLUGIN_C64, 4),
                IS(SPT_PLUGIN_C128, 8));
    ASSERT_KEPT(IS(SPT_PLUGIN_DETERMINISTIC, 1), IS(SPT_PLUGIN_FILLS, 2),
                IS(SPT_PLUGIN_CONVERTS, 4), IS(SPT_PLUGIN_ONLY_AX, 8),
                IS(SPT_PLUGIN_NEEDS_CLEARED_Y, 16), IS(SPT_PLUGIN_NO_GRAPH, 32));
}

static void plain_structs_never_change(void **state) {
    (void)state;
    ASSERT_KEPT(AT(spt_csr, rows, 0), AT(spt_csr, cols, 8), AT(spt_csr, nnz, 16),
                AT(spt_csr, row_ptr, 24), AT(spt_csr, col_idx, 32), AT(spt_csr, values, 40),
                AT(spt_csr, value_type, 48), AT(spt_csr, index_type, 52),
                AT(spt_csr, index_base, 56), AT(spt_csr, location, 60), SIZE(spt_csr, 64));
    ASSERT_KEPT(AT(spt_coo, rows, 0), AT(spt_coo, cols, 8), AT(spt_coo, nnz, 16),
                AT(spt_coo, row_idx, 24), AT(spt_coo, col_idx, 32), AT(spt_coo, values, 40),
                AT(spt_coo, value_type, 48), AT(spt_coo, index_type, 52),
                AT(spt_coo, index_base, 56), AT(spt_coo, location, 60), SIZE(spt_coo, 64));
    ASSERT_KEPT(AT(spt_dia, rows, 0), AT(spt_dia, cols, 8), AT(spt_dia, diagonals, 16),
                AT(spt_dia, pitch, 24), AT(spt_dia, offsets, 32), AT(spt_dia, values, 40),
                AT(spt_dia, value_type, 48), AT(spt_dia, index_type, 52),
                AT(spt_dia, index_base, 56), AT(spt_dia, location, 60), SIZE(spt_dia, 64));
    ASSERT_KEPT(AT(spt_bsr, block_rows, 0), AT(spt_bsr, block_cols, 8), AT(spt_bsr, blocks, 16),
                AT(spt_bsr, block_height, 24), AT(spt_bsr, block_width, 32),
                AT(spt_bsr, row_ptr, 40), AT(spt_bsr, col_idx, 48), AT(spt_bsr, values, 56),
                AT(spt_bsr, block_order, 64), AT(spt_bsr, value_type, 68),
                AT(spt_bsr, index_type, 72), AT(spt_bsr, index_base, 76), AT(spt_bsr, location, 80),
                SIZE(spt_bsr, 88));
    ASSERT_KEPT(AT(spt_dense, rows, 0), AT(spt_dense, cols, 8), AT(spt_dense, ld, 16),
                AT(spt_dense, values, 24), AT(spt_dense, order, 32), SIZE(spt_dense, 40));
    ASSERT_KEPT(AT(spt_vectors, value_type, 0), AT(spt_vectors, length, 8),
                AT(spt_vectors, count, 16), AT(spt_vectors, pitch, 24),
                AT(spt_vectors, scalar_location, 32), SIZE(spt_vectors, 40));
    ASSERT_KEPT(AT(spt_plugin_axis, name, 0), AT(spt_plugin_axis, values, 8),
                AT(spt_plugin_axis, count, 16), SIZE(spt_plugin_axis, 24));
}

static void growing_structs_keep_their_members_in_place(void **state) {
    (void)state;
    ASSERT_KEPT(AT(spt_inverse_options, size, 0), AT(spt_inverse_options, kind, 8),
                AT(spt_inverse_options, triangle, 12), AT(spt_inverse_options, unit_diagonal, 16),
                AT(spt_inverse_options, method, 20), AT(spt_inverse_options, steps, 24),
                AT(spt_inverse_options, fill_level, 28), AT(spt_inverse_options, sweeps, 32),
                AT(spt_inverse_options, ordering, 36), AT(spt_inverse_options, shift, 40));
    ASSERT_KEPT(AT(spt_epilogue, size, 0), AT(spt_epilogue, b, 8), AT(spt_epilogue, diagonal, 16),
                AT(spt_epilogue, gamma, 24), AT(spt_epilogue, u, 32), AT(spt_epilogue, delta, 40),
                AT(spt_epilogue, v, 48), AT(spt_epilogue, w, 56), AT(spt_epilogue, dot, 64));
    ASSERT_KEPT(AT(spt_solver_options, size, 0), AT(spt_solver_options, method, 8),
                AT(spt_solver_options, restart, 12), AT(spt_solver_options, preconditioner, 16),
                AT(spt_solver_options, rtol, 24), AT(spt_solver_options, atol, 32),
                AT(spt_solver_options, max_iterations, 40), AT(spt_solver_options, check_every, 44),
                AT(spt_solver_options, expected_solves, 48),
                AT(spt_solver_options, precondition, 56),
                AT(spt_solver_options, precondition_user, 64), AT(spt_solver_options, monitor, 72),
                AT(spt_solver_options, monitor_user, 80), AT(spt_solver_options, eigenvalues, 88));
    ASSERT_KEPT(AT(spt_solver_report, outcome, 0), AT(spt_solver_report, reason, 8),
                AT(spt_solver_report, product, 16), AT(spt_solver_report, preconditioner, 24),
                AT(spt_solver_report, fallback, 32), AT(spt_solver_report, iterations, 40),
                AT(spt_solver_report, products, 48), AT(spt_solver_report, rhs_norm, 56),
                AT(spt_solver_report, tolerance, 64), AT(spt_solver_report, true_residual, 72),
                AT(spt_solver_report, residuals, 80), AT(spt_solver_report, elapsed_us, 88));
    ASSERT_KEPT(AT(spt_options, size, 0), AT(spt_options, effort, 8),
                AT(spt_options, expected_calls, 16), AT(spt_options, variant, 24),
                AT(spt_options, exclude_vendor, 32), AT(spt_options, deterministic, 36),
                AT(spt_options, memory_limit, 40), AT(spt_options, borrow, 48),
                AT(spt_options, scalar_location, 52), AT(spt_options, transpose, 56),
                AT(spt_options, dense_order, 60), AT(spt_options, dense_cols, 64),
                AT(spt_options, readable, 72), AT(spt_options, blocks_only, 80),
                AT(spt_options, constant_values, 84), AT(spt_options, symmetry, 88),
                AT(spt_options, triangle, 92), AT(spt_options, storage, 96));
    ASSERT_KEPT(AT(spt_spgemm_options, size, 0), AT(spt_spgemm_options, expected_calls, 8),
                AT(spt_spgemm_options, variant, 16), AT(spt_spgemm_options, memory_limit, 24),
                AT(spt_spgemm_options, borrow, 32));
    ASSERT_KEPT(AT(spt_plugin_plan, size, 0), AT(spt_plugin_plan, rows, 8),
                AT(spt_plugin_plan, cols, 16), AT(spt_plugin_plan, nnz, 24),
                AT(spt_plugin_plan, row_ptr, 32), AT(spt_plugin_plan, col_idx, 40),
                AT(spt_plugin_plan, values, 48), AT(spt_plugin_plan, value_type, 56),
                AT(spt_plugin_plan, parameters, 64), AT(spt_plugin_plan, stream, 72),
                AT(spt_plugin_plan, allocate, 80), AT(spt_plugin_plan, state, 88),
                AT(spt_plugin_plan, bytes, 96), AT(spt_plugin_plan, message, 104),
                AT(spt_plugin_plan, upper, 112), AT(spt_plugin_plan, unit_diagonal, 116));
    ASSERT_KEPT(AT(spt_plugin_operands, alpha, 0), AT(spt_plugin_operands, x, 8),
                AT(spt_plugin_operands, beta, 16), AT(spt_plugin_operands, y, 24),
                AT(spt_plugin_operands, columns, 32), AT(spt_plugin_operands, x_row, 40),
                AT(spt_plugin_operands, x_col, 48), AT(spt_plugin_operands, y_row, 56),
                AT(spt_plugin_operands, y_col, 64), AT(spt_plugin_operands, conjugate_x, 72),
                AT(spt_plugin_operands, broken_row, 80));
    ASSERT_KEPT(AT(spt_plugin_kernel, version, 0), AT(spt_plugin_kernel, size, 8),
                AT(spt_plugin_kernel, name, 16), AT(spt_plugin_kernel, summary, 24),
                AT(spt_plugin_kernel, device, 32), AT(spt_plugin_kernel, op, 36),
                AT(spt_plugin_kernel, precisions, 40), AT(spt_plugin_kernel, flags, 44),
                AT(spt_plugin_kernel, axes, 48), AT(spt_plugin_kernel, axis_count, 56),
                AT(spt_plugin_kernel, prepare, 64), AT(spt_plugin_kernel, run, 72),
                AT(spt_plugin_kernel, free, 80), AT(spt_plugin_kernel, update_values, 88),
                AT(spt_plugin_kernel, tolerance, 96));
}

int test_abi(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(enums_keep_their_values),
        cmocka_unit_test(plain_structs_never_change),
        cmocka_unit_test(growing_structs_keep_their_members_in_place),
    };
    return cmocka_run_group_tests_name("abi", tests, NULL, NULL);
}
