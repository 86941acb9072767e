/* Clustering finds the neighbours in a mesh whose rows and columns were shuffled. */
#include <string.h>

#include "kernels/operations/sddmm.h"
#include "kernels/segments/segments.h"
#include "tests/kernels/suite.h"

enum { SIDE = 64, NODES = SIDE * SIDE, LENGTH = 6, WINDOW = 256 };

/* Another permutation of the nodes for each odd factor. */
static int32_t shuffled(uint32_t node, uint32_t factor) {
    for (int round = 0; round < 3; round++) {
        node = node * factor % NODES;
        node ^= node >> 5;
    }
    return (int32_t)node;
}

/* The 5-point stencil on a torus, where each row also has one of a few hubs. */
static spt_matrix shuffled_mesh(void) {
    const int32_t steps[] = {0, 1, NODES - 1, SIDE, NODES - SIDE};
    spt_matrix a;
    assert_ok(spt_matrix_alloc(&a, NODES, NODES + 4, (int64_t)NODES * LENGTH, SPT_F64));
    a.row_ptr[NODES] = a.nnz;
    for (int32_t node = 0; node < NODES; node++) {
        const int32_t row = shuffled(node, 1237);
        a.row_ptr[row] = row * LENGTH;
        for (int k = 0; k < LENGTH; k++) {
            a.col_idx[row * LENGTH + k] =
                k < SPT_COUNT(steps) ? shuffled((node + steps[k]) % NODES, 2731) : NODES + row % 4;
            ((double *)a.values)[row * LENGTH + k] = 1;
        }
    }
    return a;
}

/* The distinct columns of WINDOW segments in a row, for each segment. */
static double columns_a_row(spt_device *device, const spt_matrix *host, const char *name) {
    static spt_segment list[NODES];
    spt_problem problem = {.op = SPT_SDDMM, .device = device};
    spt_variant variant;
    spt_instance *instance = NULL;
    assert_ok(spt_matrix_upload(device, host, SPT_F64, &problem.matrix));
    assert_ok(spt_variant_parse(name, SPT_CUDA, SPT_SDDMM, &variant));
    assert_ok(spt_instance_create(&instance, &variant, &problem));
    assert_ok(spt_device_read(device, list, ((spt_segments *)instance->state)->list, sizeof list));
    spt_instance_destroy(instance);
    spt_matrix_release(device, &problem.matrix);
    int last_window[NODES + 4] = {0};
    bool is_listed[NODES] = {false};
    int distinct = 0;
    for (int at = 0; at < NODES; at++) {
        assert_false(is_listed[list[at].row]);
        is_listed[list[at].row] = true;
        for (int32_t e = list[at].first; e < list[at].end; e++) {
            distinct += last_window[host->col_idx[e]] != at / WINDOW + 1;
            last_window[host->col_idx[e]] = at / WINDOW + 1;
        }
    }
    return (double)distinct / NODES;
}

/* Squares of the mesh would give 1.25, and a random order 4.4. */
static void each_level_brings_neighbours_closer_despite_hubs(void **state) {
    (void)state;
    spt_device *device = device_of_kind(SPT_CUDA);
    spt_matrix a = shuffled_mesh();
    const double unordered = columns_a_row(device, &a, "csr");
    const double twice = columns_a_row(device, &a, "csr:levels=2");
    const double fully = columns_a_row(device, &a, "csr:levels=6");
    spt_matrix_free(&a);
    assert_true(unordered > 4);
    assert_true(fully < twice && twice < unordered);
    assert_true(fully < 2);
}

/* As shuffled, 16 rows have about 80 columns for their 96 entries. */
static void the_tensor_cores_decline_sparse_tiles(void **state) {
    (void)state;
    spt_problem problem = {.op = SPT_SPMM, .device = device_of_kind(SPT_CUDA)};
    spt_matrix a = shuffled_mesh();
    spt_variant variant;
    spt_instance *instance = NULL;
    assert_ok(spt_matrix_upload(problem.device, &a, SPT_F16, &problem.matrix));
    assert_ok(spt_variant_parse("mma", SPT_CUDA, SPT_SPMM, &variant));
    const spt_status status = spt_instance_create(&instance, &variant, &problem);
    spt_matrix_release(problem.device, &problem.matrix);
    spt_matrix_free(&a);
    assert_int_equal(status, SPT_ERROR_DECLINED);
    assert_true(problem.device->compute_capability < 80 ||
                strstr(spt_last_error(), "slots for each entry") != NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_level_brings_neighbours_closer_despite_hubs),
        cmocka_unit_test(the_tensor_cores_decline_sparse_tiles)};
    return cmocka_run_group_tests(tests, NULL, close_devices) > 0;
}
