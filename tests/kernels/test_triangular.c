/* Solves and factorisations where the shapes do not take them: on schedules that several threads or
 * blocks share, and on matrices that would show a wait without end or quadratic work. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "kernels/operations/factor.h"
#include "kernels/operations/sptrsv.h"
#include "kernels/triangular/solve.h"
#include "tests/kernels/suite.h"

/* A trial takes seconds under a sanitizer. One that hangs, or is quadratic, ends the program. */
enum { ALARM_S = 60 };

static const spt_operation *const operations[] = {SPT_SPTRSV, SPT_ILU0, SPT_IC0};

/* It starts its threads even if they must share cores. */
static spt_device *open_team(int threads) {
    spt_device *device = NULL;
    assert_ok(spt_device_open(&device, "cpu"));
    device->processors = threads;
    device->exact_threads = true;
    return device;
}

/* `excuse` is NULL, or words of the only reason for which a variant may decline. */
static void hold(const spt_operation *op, spt_device *device, const spt_matrix *matrix,
                 spt_value_type type, const spt_variant *variants, int count, const char *excuse) {
    const spt_suite *suite = spt_suite_of(op);
    void *fixture = NULL;
    (void)alarm(ALARM_S);
    assert_ok(suite->open(&fixture, device, matrix, type));
    for (int at = 0; at < count; at++) {
        (void)alarm(ALARM_S);
        const spt_status status = hold_to_suite(suite, fixture, &variants[at], false);
        const bool is_excused = status == SPT_ERROR_DECLINED && excuse != NULL &&
                                strstr(spt_last_error(), excuse) != NULL;
        if (status != SPT_OK && !is_excused) {
            fail_msg("%s for %s in %s on %d threads: %s", spt_variant_format(&variants[at]).text,
                     suite->op->name, spt_value_type_name(type), device->processors,
                     spt_last_error());
        }
    }
    (void)alarm(0);
    suite->close(fixture);
}

static int32_t even(const spt_shape *s, int32_t row) {
    (void)row;
    return s->size;
}

/* Runs of 5 rows that read their neighbours, in layers of 1500 that read the layers beside them. */
static int32_t layers(const spt_shape *s, int32_t row, int32_t k, int32_t length) {
    enum { RUN = 5, LAYER = 1500 };
    const int32_t anywhere = row / LAYER * LAYER + spt_draw((uint64_t)k, row, LAYER);
    const int32_t cols[] = {anywhere - LAYER, row - (row % RUN > 0), row,
                            row + (row % RUN < RUN - 1), anywhere + LAYER};
    (void)length;
    return cols[k] >= 0 && cols[k] < s->cols ? cols[k] : row;
}

/* Levels that start wide and end narrow. */
static int32_t jumbled(const spt_shape *s, int32_t row, int32_t k, int32_t length) {
    (void)length;
    return k == 0 ? row : spt_draw((uint64_t)k, row, s->cols);
}

/* That, with a chain of narrow levels between two halves. */
static int32_t hourglass(const spt_shape *s, int32_t row, int32_t k, int32_t length) {
    enum { NECK = 150 };
    const int32_t offset = row - s->rows / 2;
    if (abs(offset) <= NECK) {
        return row + k % 3 - 1;
    }
    return k == 1 ? s->rows / 2 + (offset > 0 ? NECK : -NECK) : jumbled(s, row, k, length);
}

static const spt_shape wide_shapes[] = {{"layers", 4500, 4500, even, layers, 5, NULL},
                                        {"jumbled", 2500, 2500, even, jumbled, 4, NULL},
                                        {"hourglass", 3000, 3000, even, hourglass, 4, NULL}};

static void assert_shared(spt_device *device, const spt_variant *solve, const spt_matrix *matrix) {
    for (int is_upper = 0; is_upper < 2; is_upper++) {
        const spt_problem problem = {.op = SPT_SPTRSV,
                                     .arguments =
                                         spt_sptrsv_arguments(is_upper, true, SPT_NO_TRANSPOSE),
                                     .device = device,
                                     .matrix = *matrix};
        spt_instance *instance = NULL;
        assert_ok(spt_instance_create(&instance, solve, &problem));
        const spt_schedule *schedule = &((const spt_triangle_layout *)instance->state)->schedule;
        assert_int_equal(schedule->threads, device->processors);
        assert_true(schedule->tasks > 2 * device->processors && schedule->shared > 0.5);
        spt_instance_destroy(instance);
    }
}

/* A factorisation's schedule is that of the lower triangle's solve with the same parameters. */
static void threads_share_the_levels(void **state) {
    static const char *const names[] = {"syncfree:chain=1,grain=32", "syncfree:chain=8,grain=32",
                                        "syncfree:grain=32", "levels:grain=32",
                                        "levels:chain=8,grain=32"};
    static const int teams[] = {2, 3, 7};
    enum { SHAPES = SPT_COUNT(wide_shapes), FACTOR_NAMES = 3 };
    const spt_operation *op = *state;
    const int count = op == SPT_SPTRSV ? SPT_COUNT(names) : FACTOR_NAMES;
    for (int turn = 0; turn < SPT_COUNT(teams) * SHAPES; turn++) {
        spt_device *device = open_team(teams[turn / SHAPES]);
        spt_matrix matrix = spt_shape_matrix(&wide_shapes[turn % SHAPES]);
        spt_variant variants[SPT_COUNT(names)];
        for (int at = 0; at < count; at++) {
            assert_ok(spt_variant_parse(names[at], SPT_CPU, SPT_SPTRSV, &variants[at]));
            assert_shared(device, &variants[at], &matrix);
            assert_ok(spt_variant_parse(names[at], SPT_CPU, op, &variants[at]));
        }
        hold(op, device, &matrix, SPT_F32 + turn % 4, variants, count, NULL);
        spt_matrix_free(&matrix);
        spt_device_close(device);
    }
}

/* Each kernel's defaults. The plain ones run the same loops as those with levels. */
static void hold_kernels(spt_device_kind kind, const spt_operation *op, const spt_shape *shape,
                         const char *excuse) {
    enum { MAX_KERNELS = 8 };
    spt_variant variants[MAX_KERNELS];
    int count = 0;
    for (const spt_kernel *const *kernel = spt_kernels; *kernel != NULL; kernel++) {
        if ((*kernel)->op == op && (*kernel)->device == kind &&
            ((*kernel)->flags & (SPT_KERNEL_PLAIN | SPT_KERNEL_VENDOR)) == 0) {
            assert_true(count < MAX_KERNELS);
            assert_ok(spt_variant_of(*kernel, "", &variants[count++]));
        }
    }
    spt_device *device = kind == SPT_CPU ? open_team(3) : device_of_kind(kind);
    spt_matrix matrix = spt_shape_matrix(shape);
    assert_true(count > 0);
    hold(op, device, &matrix, SPT_F32, variants, count, excuse);
    spt_matrix_free(&matrix);
    spt_device_close(kind == SPT_CPU ? device : NULL);
}

static int32_t chain_length(const spt_shape *s, int32_t row) {
    return row == 0 || row == s->rows - 1 ? 2 : 3;
}

static int32_t chain(const spt_shape *s, int32_t row, int32_t k, int32_t length) {
    (void)s, (void)length;
    return row + k - (row > 0);
}

static const spt_shape long_chain = {"chain", 1000000, 1000000, chain_length, chain, 0, NULL};

static void a_chain_of_a_million_levels_ends(void **state) {
    hold_kernels(SPT_CPU, *state, &long_chain, "levels that threads can share");
}

static void a_chain_of_a_million_levels_ends_on_a_gpu(void **state) {
    hold_kernels(SPT_CUDA, *state, &long_chain, NULL);
}

/* Row `size` is full, and so is that column. */
static int32_t arrow_length(const spt_shape *s, int32_t row) {
    return row == s->size ? s->cols : 2;
}

static int32_t arrow(const spt_shape *s, int32_t row, int32_t k, int32_t length) {
    (void)length;
    return row == s->size ? k : (int32_t)(k == 0 ? spt_min(row, s->size) : spt_max(row, s->size));
}

/* With its point in the middle, each triangle has a huge row and a huge column. Every later row
 * reads the huge one, and the huge one reads every earlier row. */
static const spt_shape large_arrow = {"arrow", 300000, 300000, arrow_length, arrow, 150000, NULL};

static void a_huge_row_and_column_take_no_quadratic_time(void **state) {
    hold_kernels(SPT_CPU, *state, &large_arrow, NULL);
}

static void a_huge_row_and_column_take_no_quadratic_time_on_a_gpu(void **state) {
    hold_kernels(SPT_CUDA, *state, &large_arrow, NULL);
}

/* Rows of three entries leave room for the work rows of only a few threads. And so many
 * transpose by sorting, as a GPU does. */
static void a_large_team_keeps_the_promises(void **state) {
    spt_device *device = open_team(24);
    spt_matrix matrix =
        spt_shape_matrix(&(spt_shape){"thin", 12000, 12000, even, jumbled, 3, NULL});
    spt_variant variant;
    assert_ok(spt_variant_parse("syncfree:grain=32", SPT_CPU, *state, &variant));
    hold(*state, device, &matrix, SPT_F64, &variant, 1, NULL);
    spt_matrix_free(&matrix);
    spt_device_close(device);
}

static void assert_refused(const spt_operation *op, spt_matrix matrix, const char *cause) {
    spt_variant_list list;
    assert_ok(spt_list_variants(NULL, SPT_CPU, op, SPT_SWEEP_DEFAULT, &list));
    for (int at = 0; at < list.count; at++) {
        spt_problem problem = {.op = op, .device = device_of_kind(SPT_CPU), .matrix = matrix};
        problem.arguments.values[SPT_SWEEPS_ARGUMENT] =
            strcmp(list.variants[at].kernel->format, SPT_SWEEPING_FORMAT) == 0;
        spt_instance *instance = NULL;
        assert_int_equal(spt_instance_create(&instance, &list.variants[at], &problem),
                         SPT_ERROR_INVALID);
        assert_non_null(strstr(spt_last_error(), cause));
    }
    free(list.variants);
}

static void an_unfit_pattern_is_refused_with_the_cause(void **state) {
    const spt_operation *op = *state;
    double ones[] = {1, 1, 1};
    int32_t row_ptr[] = {0, 1, 3};
    assert_refused(op, (spt_matrix){2, 3, 3, SPT_F64, row_ptr, (int32_t[]){0, 1, 2}, ones},
                   "must be square");
    assert_refused(op, (spt_matrix){2, 2, 3, SPT_F64, row_ptr, (int32_t[]){1, 0, 1}, ones},
                   "row 0 (counting from 0) has no entry");
    if (op != SPT_SPTRSV) {
        assert_refused(op, (spt_matrix){2, 2, 3, SPT_F64, row_ptr, (int32_t[]){0, 1, 0}, ones},
                       "row 1 (counting from 0) do not ascend");
        assert_refused(op, (spt_matrix){2, 2, 3, SPT_F64, row_ptr, (int32_t[]){0, 1, 1}, ones},
                       "row 1 (counting from 0) do not ascend");
    }
}

#define FOR_OPERATION(test, name, at)                                                              \
    {name "/" #test, test, .initial_state = (void *)operations[at]}
#define FOR_EACH_OPERATION(test)                                                                   \
    FOR_OPERATION(test, "sptrsv", 0), FOR_OPERATION(test, "ilu0", 1), FOR_OPERATION(test, "ic0", 2)

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        FOR_EACH_OPERATION(threads_share_the_levels),
        FOR_EACH_OPERATION(a_chain_of_a_million_levels_ends),
        FOR_EACH_OPERATION(a_huge_row_and_column_take_no_quadratic_time),
        FOR_EACH_OPERATION(a_chain_of_a_million_levels_ends_on_a_gpu),
        FOR_EACH_OPERATION(a_huge_row_and_column_take_no_quadratic_time_on_a_gpu),
        FOR_EACH_OPERATION(a_large_team_keeps_the_promises),
        FOR_EACH_OPERATION(an_unfit_pattern_is_refused_with_the_cause),
    };
    if (argc > 1) {
        cmocka_set_test_filter(argv[1]);
    }
    return cmocka_run_group_tests(tests, NULL, close_devices) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
