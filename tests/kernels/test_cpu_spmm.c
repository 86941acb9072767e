/* SpMM on a CPU has code for each instruction set, width of a tile and height of an i-node. This
 * meets them all, with whole numbers, so that every result is exact. */
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "harness/conformance/shapes.h"
#include "kernels/inodes/inodes.h"
#include "tests/kernels/suite.h"

enum { ROWS = 308, COLS = 45, GAP = 3, UNTOUCHED = 77 };

/* Rows are alike in nodes of 1, 2, and so on up to 7. */
static int32_t node_of(int32_t row) {
    int32_t size = 1;
    for (int32_t left = row % 28; left >= size; size++) {
        left -= size;
    }
    return row / 28 * 7 + size;
}

static int32_t length_of_node(const spt_shape *s, int32_t row) {
    return node_of(row) % 9 == 1 ? s->size + row % 2 : node_of(row) % 5;
}

static int32_t column_of_node(const spt_shape *s, int32_t row, int32_t k, int32_t length) {
    return k == length - 1 ? s->cols - 1 : spt_draw((uint64_t)node_of(row), k, s->cols);
}

static const spt_shape nodes = {"nodes", ROWS, COLS, length_of_node, column_of_node, 17, NULL};

static spt_number small_number(spt_value_type type, uint64_t seed, int64_t at) {
    return (spt_number){spt_draw(seed, at, 7) - 3,
                        spt_is_complex(type) ? spt_draw(~seed, at, 7) - 3 : 0};
}

/* It ends at a page that cannot be touched. */
typedef struct dense {
    void *mapping;
    size_t mapped;
    void *values;
    int64_t count;
    spt_strides strides;
} dense;

static dense dense_of(spt_value_type type, int64_t rows, int64_t columns, spt_order order,
                      double in_gaps) {
    const int64_t page = sysconf(_SC_PAGESIZE);
    dense d = {.strides = spt_packed_strides(order, rows + GAP, columns + GAP)};
    d.count = (rows - 1) * d.strides.row + (columns - 1) * d.strides.col + 1;
    const int64_t bytes = d.count * spt_value_bytes(type);
    d.mapped = (size_t)(spt_round_up(bytes, page) + page);
    d.mapping = mmap(NULL, d.mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(d.mapping != MAP_FAILED);
    char *end = (char *)d.mapping + d.mapped - page;
    assert_int_equal(mprotect(end, (size_t)page, PROT_NONE), 0);
    d.values = end - bytes;
    for (int64_t at = 0; at < d.count; at++) {
        const int64_t ld = spt_max(d.strides.row, d.strides.col);
        const bool is_gap = at % ld >= ld - GAP;
        spt_value_set(type, d.values, at,
                      is_gap ? (spt_number){in_gaps, 0} : small_number(type, 1, at));
    }
    return d;
}

/* C = 2 A op(B) + beta C */
static void multiply_plainly(const spt_matrix *a, const spt_operands *o, double beta) {
    const spt_dense_shape *d = &o->dense;
    for (int64_t at = 0; at < ROWS * d->columns; at++) {
        const int64_t row = at / d->columns;
        const int64_t j = at % d->columns;
        const int64_t place = row * d->y.row + j * d->y.col;
        spt_number sum = spt_value_get(a->type, o->y, place);
        sum = (spt_number){beta * sum.re, beta * sum.im};
        for (int32_t e = a->row_ptr[row]; e < a->row_ptr[row + 1]; e++) {
            const spt_number v = spt_value_get(a->type, a->values, e);
            spt_number x = spt_value_get(a->type, o->x, a->col_idx[e] * d->x.row + j * d->x.col);
            x.im = d->conjugates_x ? -x.im : x.im;
            sum.re += 2 * (v.re * x.re - v.im * x.im);
            sum.im += 2 * (v.re * x.im + v.im * x.re);
        }
        spt_value_set(a->type, o->y, place, sum);
    }
}

static void check_product(spt_instance *instance, const spt_matrix *a, int64_t columns,
                          spt_order b_order, spt_order c_order) {
    const spt_value_type type = a->type;
    const double beta = columns % 3 == 0 ? -3 : 0;
    const spt_scalar scalars[] = {spt_scalar_of(type, 2, 0), spt_scalar_of(type, beta, 0)};
    const dense all[] = {dense_of(type, COLS, columns, b_order, NAN),
                         dense_of(type, ROWS, columns, c_order, UNTOUCHED),
                         dense_of(type, ROWS, columns, c_order, UNTOUCHED)};
    spt_operands operands = {&scalars[0],
                             all[0].values,
                             &scalars[1],
                             all[1].values,
                             {columns, all[0].strides, all[1].strides, columns % 5 == 2}};
    assert_ok(spt_product_run(instance, &operands));
    operands.y = all[2].values;
    multiply_plainly(a, &operands, beta);
    for (int64_t at = 0; at < all[1].count; at++) {
        const spt_number found = spt_value_get(type, all[1].values, at);
        const spt_number wanted = spt_value_get(type, all[2].values, at);
        if (found.re != wanted.re || found.im != wanted.im) {
            fail_msg("%s in %s, %lld columns, orders %d and %d: element %lld is %g, not %g",
                     spt_variant_format(&instance->variant).text, spt_value_type_name(type),
                     (long long)columns, b_order, c_order, (long long)at, found.re, wanted.re);
        }
    }
    for (int at = 0; at < SPT_COUNT(all); at++) {
        assert_int_equal(munmap(all[at].mapping, all[at].mapped), 0);
    }
}

static spt_instance *instance_of(spt_device *device, const char *name, const spt_matrix *a) {
    const spt_problem problem = {.op = SPT_SPMM,
                                 .arguments =
                                     spt_product_arguments(8, SPT_COL_MAJOR, SPT_NO_TRANSPOSE),
                                 .device = device,
                                 .matrix = *a};
    spt_variant variant;
    spt_instance *instance = NULL;
    assert_ok(spt_variant_parse(name, SPT_CPU, SPT_SPMM, &variant));
    assert_ok(spt_instance_create(&instance, &variant, &problem));
    return instance;
}

static void check_variant(spt_device *device, const char *name, const spt_matrix *a) {
    static const int wide[] = {23, 24, 31, 32, 33, 40, 48, 55, 64, 100, 128, 147, 259};
    spt_instance *instance = instance_of(device, name, a);
    for (int columns = 1; columns <= 20; columns++) {
        check_product(instance, a, columns, SPT_ROW_MAJOR, SPT_ROW_MAJOR);
        check_product(instance, a, columns, SPT_COL_MAJOR, SPT_COL_MAJOR);
        check_product(instance, a, columns, columns % 2, 1 - columns % 2);
    }
    for (int at = 0; at < SPT_COUNT(wide); at++) {
        check_product(instance, a, wide[at], SPT_ROW_MAJOR, at % 4 == 3);
    }
    spt_instance_destroy(instance);
}

static void is_exact_with(spt_isa isa) {
    static const char *const names[] = {"inodes:pack=1", "inodes:sort=0", "sellp:blocksize=4",
                                        "coo"};
    spt_device *device = open_cpu(isa, 3);
    spt_matrix pattern = spt_shape_matrix(&nodes);
    for (spt_value_type type = SPT_F32; type <= SPT_C128; type++) {
        spt_matrix a;
        assert_ok(spt_matrix_upload(device, &pattern, type, &a));
        for (int32_t e = 0; e < a.nnz; e++) {
            spt_value_set(type, a.values, e, small_number(type, 2, e));
        }
        for (int at = 0; at < SPT_COUNT(names); at++) {
            check_variant(device, names[at], &a);
        }
        spt_matrix_release(device, &a);
    }
    spt_matrix_free(&pattern);
    spt_device_close(device);
}

static void plain_c_is_exact(void **state) {
    (void)state;
    is_exact_with(SPT_ISA_PLAIN);
}

static void avx2_is_exact(void **state) {
    (void)state;
    is_exact_with(SPT_ISA_AVX2);
}

static void avx512_is_exact(void **state) {
    (void)state;
    is_exact_with(SPT_ISA_AVX512);
}

static int32_t four_entries(const spt_shape *s, int32_t row) {
    (void)s, (void)row;
    return 4;
}

/* Nodes of 1 to 7 rows make 1, 1, 1, 2, 2, 2 and 3 i-nodes. */
static void rows_that_are_alike_keep_their_columns_once(void **state) {
    (void)state;
    spt_device *device = open_cpu(SPT_ISA_AVX2, 1);
    spt_matrix a =
        spt_shape_matrix(&(spt_shape){"nodes", 28, COLS, four_entries, column_of_node, 0, NULL});
    spt_instance *instance = instance_of(device, "inodes", &a);
    const spt_inodes *layout = instance->state;
    assert_int_equal(layout->windows, 1);
    assert_int_equal(layout->groups[SPT_MAX_RUN_HEIGHT].col, 12 * 4);
    spt_instance_destroy(instance);
    spt_matrix_free(&a);
    spt_device_close(device);
}

typedef struct call {
    spt_instance *instance;
    spt_operands operands;
    spt_status status;
} call;

static void *make_call(void *argument) {
    call *c = argument;
    c->status = spt_product_run(c->instance, &c->operands);
    return NULL;
}

/* The widest values take the most. */
static void a_packed_product_fits_a_stack_of_64_kib(void **state) {
    (void)state;
    const spt_scalar scalars[] = {spt_scalar_of(SPT_C128, 2, 0), spt_scalar_of(SPT_C128, 0, 0)};
    spt_device *device = open_cpu(SPT_ISA_PLAIN, 1);
    spt_matrix pattern = spt_shape_matrix(&nodes);
    spt_matrix a;
    assert_ok(spt_matrix_upload(device, &pattern, SPT_C128, &a));
    const dense b = dense_of(a.type, COLS, SPT_PACKED_COLUMNS, SPT_COL_MAJOR, NAN);
    const dense c = dense_of(a.type, ROWS, SPT_PACKED_COLUMNS, SPT_COL_MAJOR, UNTOUCHED);
    call job = {instance_of(device, "inodes:pack=1", &a),
                {scalars,
                 b.values,
                 scalars + 1,
                 c.values,
                 {SPT_PACKED_COLUMNS, b.strides, c.strides, false}},
                SPT_ERROR_INVALID};
    pthread_attr_t small;
    pthread_t thread = 0;
    assert_int_equal(pthread_attr_init(&small), 0);
    (void)pthread_attr_setstacksize(&small, 64 << 10); /* some systems have a larger least size */
    assert_int_equal(pthread_create(&thread, &small, make_call, &job), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
    assert_ok(job.status);
    assert_int_equal(pthread_attr_destroy(&small) | munmap(b.mapping, b.mapped) |
                         munmap(c.mapping, c.mapped),
                     0);
    spt_instance_destroy(job.instance);
    spt_matrix_release(device, &a);
    spt_matrix_free(&pattern);
    spt_device_close(device);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plain_c_is_exact),
        cmocka_unit_test(avx2_is_exact),
        cmocka_unit_test(avx512_is_exact),
        cmocka_unit_test(rows_that_are_alike_keep_their_columns_once),
        cmocka_unit_test(a_packed_product_fits_a_stack_of_64_kib),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
