/* Every variant in the registry, in every precision, against every promise.
 *
 *     test_conformance ['cuda/sellp/?*']
 *     test_conformance ['spmm/cuda/?*']
 *     test_conformance ['sptrsv/?*']
 *
 * SPARSETUNE_TEST_VARIANTS is a glob on the names of the variants to hold to their promises.
 * SPARSETUNE_TEST_MATRICES names a folder of real matrices. SPARSETUNE_TEST_SMALL=1 gives each
 * shape one precision and two variants of each kernel, in turn, for runs under compute-sanitizer.
 */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "core/clock.h"
#include "datasets/source.h"
#include "harness/conformance/shapes.h"
#include "harness/conformance/square.h"
#include "harness/conformance/suite.h"
#include "kernels/axes.h"
#include "kernels/operations/factor.h"
#include "kernels/operations/sptrsv.h"
#include "runtime/operators/operator.h"
#include "tests/kernels/suite.h"

/* How many of the real matrices each variant meets in each precision. They are dealt out in turn,
 * so the variants of one kernel cover many. Each of a crowd meets one, in one precision. */
enum { REAL_MATRICES_EACH = 2 };

/* A solve's or a factorisation's trial is dozens of calls, so its variants meet only real matrices
 * with at most this many entries, and share those out. */
enum { MAX_TRIANGULAR_ENTRIES = 50000, TRIANGULAR_REAL_TURNS = 12 };

static bool is_small_run(void) { return getenv("SPARSETUNE_TEST_SMALL") != NULL; }

/* A half type stands in for any other with a kernel that has only those. */
static spt_value_type type_for(const spt_kernel *kernel, spt_value_type type) {
    return spt_kernel_has_types(kernel, spt_types_of(SPT_F64)) ? type : SPT_F16 + type % 2;
}

/* These hold a matrix in about the room of its CSR, so have no reason to decline. One that packs B
 * is for column-major blocks only, and a coded one for some values only. */
static bool takes_every_matrix(const spt_variant *variant) {
    const spt_kernel *kernel = variant->kernel;
    return (kernel->flags & SPT_KERNEL_VENDOR) == 0 &&
           strstr("csr csr5 coo slices panels", kernel->format) != NULL &&
           strstr(spt_variant_format(variant).text, "pack=") == NULL &&
           spt_variant_parameter(variant, "coded") == 0;
}

/* Whether the variant applies, and the memory that it says that it would take. */
static spt_status estimate(const spt_variant *variant, const spt_problem *problem,
                           spt_footprint *footprint) {
    spt_instance *instance = NULL;
    const spt_status status = spt_instance_analyse(&instance, variant, problem);
    if (status == SPT_OK) {
        *footprint = spt_instance_footprint(instance);
    }
    spt_instance_destroy(instance);
    return status;
}

/* A kernel that scatters takes only a transposed problem. */
static spt_arguments arguments_for(const spt_kernel *kernel, int64_t dense_cols) {
    if (strcmp(kernel->format, SPT_SWEEPING_FORMAT) == 0) {
        return (spt_arguments){.values[SPT_SWEEPS_ARGUMENT] = 1};
    }
    return spt_product_arguments(kernel->op == SPT_SPMM ? dense_cols : 0, SPT_ROW_MAJOR,
                                 (kernel->flags & SPT_KERNEL_SCATTERS) != 0 ? SPT_TRANSPOSE
                                                                            : SPT_NO_TRANSPOSE);
}

/* Skips the test of a kernel that needs what the installed library or the card does not have. */
static void skip_if_lacking(const spt_kernel *kernel) {
    spt_variant variant;
    spt_footprint unused;
    spt_matrix matrix = spt_shape_matrix(shape_named("unsorted without repeats"));
    spt_problem problem = {.op = kernel->op,
                           .arguments = arguments_for(kernel, 1),
                           .device = device_of_kind(kernel->device)};
    assert_ok(spt_variant_of(kernel, "", &variant));
    assert_ok(
        spt_matrix_upload(problem.device, &matrix, type_for(kernel, SPT_F64), &problem.matrix));
    const bool lacks = estimate(&variant, &problem, &unused) == SPT_ERROR_DECLINED &&
                       strstr(spt_last_error(), " lacks ") != NULL;
    spt_matrix_release(problem.device, &problem.matrix);
    spt_matrix_free(&matrix);
    if (lacks) {
        skip();
    }
}

static void *trial_create(const spt_kernel *kernel, spt_device *device, const spt_matrix *pattern,
                          spt_value_type type) {
    void *fixture = NULL;
    assert_ok(spt_suite_of(kernel->op)->open(&fixture, device, pattern, type));
    return fixture;
}

/* Whether the variant took the matrix. Fails the test if it broke a promise. */
static bool hold_to_promises(void *t, const spt_variant *variant, spt_value_type type,
                             const char *matrix, bool may_decline) {
    spt_set_error("%s", "");
    static uint64_t trials; /* a seeded share of them have their scalars on the device */
    const int one_in = variant->kernel->op == SPT_SPMM ? 3 : 8;
    const spt_status status = hold_to_suite(spt_suite_of(variant->kernel->op), t, variant,
                                            spt_draw(trials++, 0, one_in) == 0);
    const bool has_reason = status == SPT_ERROR_DECLINED && spt_last_error()[0] != '\0';
    if (status != SPT_OK && !(has_reason && may_decline)) {
        fail_msg("%s in %s on '%s': %s", spt_variant_format(variant).text,
                 spt_value_type_name(type), matrix, spt_last_error());
    }
    return status == SPT_OK;
}

/* Some GPU kernels have hundreds of variants, so a seeded sample stands for the others. */
static bool is_sampled(const spt_kernel *kernel, int i, int count) {
    const int sample = kernel->op == SPT_SPMM ? 16 : 48;
    return kernel->device != SPT_CUDA || spt_draw(i, count, count) < sample;
}

/* Skips the test if SPARSETUNE_TEST_VARIANTS leaves none. */
static spt_variant_list wanted_variants(const spt_kernel *kernel, spt_sweep sweep) {
    const char *glob = getenv("SPARSETUNE_TEST_VARIANTS");
    spt_variant_list list = variants_of(kernel, sweep);
    int kept = 0;
    for (int i = 0; i < list.count; i++) {
        if (glob != NULL ? fnmatch(glob, spt_variant_format(&list.variants[i]).text, 0) == 0
                         : is_sampled(kernel, i, list.count)) {
            list.variants[kept++] = list.variants[i];
        }
    }
    if (kept == 0) {
        free(list.variants);
        skip();
        abort(); /* cmocka does not declare that skip never returns */
    }
    return (spt_variant_list){list.variants, kept};
}

/* Dozens of variants of one CPU loop share out the precisions. */
static bool is_crowd(const spt_kernel *kernel, int count) {
    return kernel->device == SPT_CPU && count >= 36;
}

/* Whether variant `i` of `count` meets this shape in this precision. An SpMM trial is many wide
 * products, so a kernel's variants share out the precisions, and on a CPU the shapes too. */
static bool is_dealt(const spt_kernel *kernel, const spt_shape *s, int type, int i, int count) {
    const int shape = (int)(s - spt_shapes);
    if (spt_is_half(type)) { /* each shape meets one variant, in one of the two */
        const bool is_huge = s->rows + s->cols <= 10 || s->cols > 100000;
        return spt_kernel_has_types(kernel, spt_types_of(type)) && type == SPT_F16 + shape % 2 &&
               spt_draw(count, shape, count) == i && !(is_small_run() && is_huge);
    }
    if (is_small_run()) {
        const bool is_huge =
            kernel->op == SPT_SPMM && (s->rows + s->cols <= 10 || s->cols > 100000);
        return type == SPT_F32 + shape % 4 && (i + shape) % count < 2 && !is_huge;
    }
    if (!is_product(
            kernel)) { /* a kernel meets each shape in one precision, or with variants in two */
        const int turn = type - SPT_F32 + shape;
        return count == 1 ? turn % 4 == 0
                          : turn % 2 == 0 &&
                                (2 * shape + (type - SPT_F32) / 2 + shape / 6 * 5) % count == i;
    }
    if (kernel->op == SPT_SPMV) {
        return !is_crowd(kernel, count) || spt_draw(i, shape, 4) == type - SPT_F32;
    }
    if (kernel->device == SPT_CPU) {
        return (4 * shape + type + shape / 3) % count == i;
    }
    return (count <= 8 && (kernel->flags & SPT_KERNEL_VENDOR) == 0) ||
           spt_draw(i, shape, 4) == type - SPT_F32;
}

static void keeps_promises_on_shapes(void **state) {
    const spt_kernel *kernel = *state;
    spt_device *device = device_of_kind(kernel->device);
    skip_if_lacking(kernel);
    const spt_variant_list list =
        wanted_variants(kernel, is_small_run() ? SPT_SWEEP_DEFAULT : SPT_SWEEP_EXHAUSTIVE);
    int *taken = test_calloc((size_t)list.count, sizeof *taken);
    for (const spt_shape *s = spt_shapes; s->name != NULL; s++) {
        spt_matrix matrix = spt_shape_matrix(s);
        for (int type = SPT_F32; type <= SPT_BF16; type++) {
            void *t = NULL;
            for (int i = 0; i < list.count; i++) {
                if (!is_dealt(kernel, s, type, i, list.count)) {
                    continue;
                }
                t = t != NULL ? t : trial_create(kernel, device, &matrix, type);
                const bool took = hold_to_promises(t, &list.variants[i], type, s->name,
                                                   !takes_every_matrix(&list.variants[i]));
                taken[is_small_run() ? 0 : i] += took && matrix.nnz > 1;
            }
            spt_suite_of(kernel->op)->close(t);
        }
        spt_matrix_free(&matrix);
    }
    for (int i = 0; i < (is_small_run() ? 1 : list.count); i++) {
        if (taken[i] == 0) {
            fail_msg("%s declined every shape: %s", spt_variant_format(&list.variants[i]).text,
                     spt_last_error());
        }
    }
    test_free(taken);
    free(list.variants);
}

static spt_source_list real_sources;
static spt_matrix *real_matrices;

static void load_real_matrices(void) {
    const char *folder = getenv("SPARSETUNE_TEST_MATRICES");
    const spt_warnings quiet = {NULL, NULL};
    if (folder == NULL || is_small_run()) {
        skip();
    }
    if (real_matrices == NULL) {
        assert_ok(spt_sources_add(&real_sources, folder, quiet));
        real_matrices = calloc((size_t)real_sources.count, sizeof *real_matrices);
        assert_non_null(real_matrices);
        for (int m = 0; m < real_sources.count; m++) {
            assert_ok(spt_source_load(&real_sources.sources[m], quiet, &real_matrices[m]));
        }
    }
}

/* For a kernel that declined all that it was dealt. A small folder may have none that suits it. */
static void must_take_a_real_matrix(const spt_variant *variant, spt_device *device) {
    enum { VARIED_FOLDER = 20 };
    const spt_value_type type = type_for(variant->kernel, SPT_F64);
    for (int m = 0; m < real_sources.count; m++) {
        void *t = trial_create(variant->kernel, device, &real_matrices[m], type);
        const bool took = hold_to_promises(t, variant, type, real_sources.sources[m].name, true);
        spt_suite_of(variant->kernel->op)->close(t);
        if (took) {
            return;
        }
    }
    if (real_sources.count < VARIED_FOLDER) {
        skip();
    }
    fail_msg("%s declined every real matrix: %s", spt_variant_format(variant).text,
             spt_last_error());
}

/* Each kernel starts at another matrix. */
static void solve_on_real_matrices(const spt_kernel *kernel, spt_device *device) {
    const spt_variant_list list = wanted_variants(kernel, SPT_SWEEP_EXHAUSTIVE);
    const int first = spt_draw(strlen(kernel->name), (int64_t)strlen(kernel->op->name), 1000);
    int turns = 0;
    int taken = 0;
    for (int at = 0; at < real_sources.count && turns < TRIANGULAR_REAL_TURNS; at++) {
        const int m = (first + at) % real_sources.count;
        if (real_matrices[m].nnz <= MAX_TRIANGULAR_ENTRIES) {
            const spt_value_type type = SPT_F32 + (turns + turns / 4) % 4;
            const spt_variant *variant = &list.variants[turns++ % list.count];
            void *t = trial_create(kernel, device, &real_matrices[m], type);
            taken += hold_to_promises(t, variant, type, real_sources.sources[m].name,
                                      !takes_every_matrix(variant));
            spt_suite_of(kernel->op)->close(t);
        }
    }
    free(list.variants);
    if (turns == 0) {
        skip();
    }
    assert_true(taken > 0);
}

static void keeps_promises_on_real_matrices(void **state) {
    const spt_kernel *kernel = *state;
    spt_device *device = device_of_kind(kernel->device);
    skip_if_lacking(kernel);
    load_real_matrices();
    if (!is_product(kernel)) {
        solve_on_real_matrices(kernel, device);
        return;
    }
    const spt_variant_list list =
        wanted_variants(kernel, kernel->op == SPT_SPMV ? SPT_SWEEP_EXHAUSTIVE : SPT_SWEEP_DEFAULT);
    const int pairs = 4 * list.count; /* of a precision and a variant */
    const bool crowd = is_crowd(kernel, list.count);
    const int turns =
        (int)spt_max(crowd ? list.count : (int64_t)pairs * REAL_MATRICES_EACH, real_sources.count);
    int taken = 0;
    for (int m = 0; m < real_sources.count; m++) {
        void *trials[SPT_BF16 + 1] = {NULL};
        for (int turn = m; turn < turns; turn += real_sources.count) {
            const int pair = (int)((int64_t)turn * pairs / turns);
            const spt_value_type type =
                type_for(kernel, SPT_F32 + (crowd ? spt_draw(turn, m, 4) : pair % 4));
            if (trials[type] == NULL) {
                trials[type] = trial_create(kernel, device, &real_matrices[m], type);
            }
            const spt_variant *variant = &list.variants[pair / 4];
            taken +=
                hold_to_promises(trials[type], variant, type, real_sources.sources[m].name, true);
        }
        for (int type = SPT_F32; type <= SPT_BF16; type++) {
            if (trials[type] != NULL) {
                spt_suite_of(kernel->op)->close(trials[type]);
            }
        }
    }
    const spt_variant first = list.variants[0];
    free(list.variants);
    if (taken == 0) {
        must_take_a_real_matrix(&first, device);
    }
}

/* Replaces the pattern by one that a solve and a factorisation both take. */
static void make_triangular(spt_matrix *matrix) {
    spt_matrix square;
    assert_ok(spt_make_square(matrix, true, &square));
    spt_matrix_free(matrix);
    assert_ok(spt_make_sorted(&square, false, matrix));
    spt_matrix_free(&square);
    for (int32_t e = 0; e < matrix->nnz; e++) {
        spt_value_set(matrix->type, matrix->values, e, (spt_number){1, 0});
    }
}

static spt_problem problem_of(const spt_kernel *kernel, spt_device *device, const spt_shape *s) {
    spt_matrix matrix = spt_shape_matrix(s);
    spt_problem problem = {
        .op = kernel->op, .arguments = arguments_for(kernel, 8), .device = device};
    if (!is_product(kernel)) {
        make_triangular(&matrix);
    }
    assert_ok(spt_matrix_upload(device, &matrix, type_for(kernel, SPT_F32), &problem.matrix));
    spt_matrix_free(&matrix);
    return problem;
}

static void knows_its_memory_beforehand(void **state) {
    const spt_kernel *kernel = *state;
    spt_device *device = device_of_kind(kernel->device);
    const bool own = (kernel->flags & SPT_KERNEL_VENDOR) == 0; /* cuSPARSE has its say later */
    spt_variant variant;
    assert_ok(spt_variant_of(kernel, "", &variant));
    for (const spt_shape *s = spt_shapes; s->name != NULL; s++) {
        spt_problem problem = problem_of(kernel, device, s);
        spt_footprint told = {0, 0};
        spt_instance *instance = NULL;
        const spt_status applies = estimate(&variant, &problem, &told);
        const spt_status created = spt_instance_create(&instance, &variant, &problem);
        const bool may_decline_late = !own || spt_rests_on_values(&variant);
        assert_true(created == applies || (may_decline_late && created == SPT_ERROR_DECLINED));
        if (instance != NULL && own) {
            assert_int_equal(spt_instance_footprint(instance).bytes, told.bytes);
            assert_int_equal(spt_instance_footprint(instance).peak_bytes, told.peak_bytes);
            const int multiple = kernel->op == SPT_SPTRSV && kernel->device == SPT_CUDA ? 12 : 3;
            assert_in_range(told.peak_bytes, told.bytes,
                            multiple * spt_matrix_bytes(&problem.matrix) + (1 << 20));
        }
        spt_instance_destroy(instance);
        if (told.bytes > 1 && kernel->op->apply != NULL) {
            spt_operator *op = NULL;
            assert_int_equal(spt_operator_create(&op, &variant,
                                                 &(spt_operator_spec){.problem = problem},
                                                 told.bytes - 1),
                             SPT_ERROR_DECLINED);
        }
        spt_matrix_release(device, &problem.matrix);
    }
}

/* A rotation of x by SHIFT places, stored as two 2 x 2 blocks side by side so that all formats take
 * it. It is too large for L2, so that products also alternate their direction. */
enum { CHAIN_ROWS = 600000, CHAIN_SHIFT = 30002, CHAIN_PAIRS = 8 };

static spt_matrix rotation(void) {
    spt_matrix a;
    assert_ok(spt_matrix_alloc(&a, CHAIN_ROWS, CHAIN_ROWS, (int64_t)4 * CHAIN_ROWS, SPT_F64));
    for (int32_t e = 0; e < a.nnz; e++) {
        const int32_t from = (e / 4 + CHAIN_SHIFT) % CHAIN_ROWS;
        a.row_ptr[e / 4 + 1] = e + 1;
        a.col_idx[e] = (from / 2 * 2 + e % 4) % CHAIN_ROWS;
        ((double *)a.values)[e] = a.col_idx[e] == from;
    }
    a.row_ptr[0] = 0;
    return a;
}

typedef struct chain {
    spt_instance *instance;
    void *vectors[2];
} chain;

static spt_status there_and_back(void *argument) {
    const chain *c = argument;
    const double one = 1;
    const double zero = 0;
    const spt_dense_shape column = SPT_VECTOR_SHAPE;
    SPT_TRY(spt_product_run(c->instance, &(spt_operands){.alpha = &one,
                                                         .x = c->vectors[0],
                                                         .beta = &zero,
                                                         .y = c->vectors[1],
                                                         .dense = column}));
    return spt_product_run(
        c->instance,
        &(spt_operands){
            .alpha = &one, .x = c->vectors[1], .beta = &zero, .y = c->vectors[0], .dense = column});
}

/* A kernel that scatters multiplies by the transpose, which rotates the other way. */
static void run_chain(spt_device *device, chain *c) {
    const bool is_transposed = spt_transpose_of(&c->instance->arguments) != SPT_NO_TRANSPOSE;
    const int shift = is_transposed ? CHAIN_ROWS - CHAIN_SHIFT : CHAIN_SHIFT;
    static double x[CHAIN_ROWS];
    for (int i = 0; i < CHAIN_ROWS; i++) {
        x[i] = i;
    }
    double us = 0;
    spt_batch *graph = NULL;
    const spt_work work = {there_and_back, c};
    assert_ok(spt_device_clone(device, &c->vectors[0], x, sizeof x));
    assert_ok(spt_device_clone(device, &c->vectors[1], x, sizeof x));
    assert_ok(spt_time_calls(device, work, CHAIN_PAIRS, &us));
    assert_ok(spt_batch_record(&graph, device, work, CHAIN_PAIRS));
    assert_ok(spt_batch_time(graph, 1, &us));
    assert_ok(spt_device_read(device, x, c->vectors[0], sizeof x));
    for (int i = 0; i < CHAIN_ROWS; i++) {
        assert_int_equal((int)x[i], (i + 4 * CHAIN_PAIRS * shift) % CHAIN_ROWS);
    }
    spt_batch_destroy(graph);
    spt_device_free(device, c->vectors[0]);
    spt_device_free(device, c->vectors[1]);
}

/* Products overlap on a GPU, and must still see all that the one before them wrote. */
static void reads_what_the_last_product_wrote(void **state) {
    const spt_kernel *kernel = *state;
    spt_problem problem = {.op = kernel->op,
                           .arguments = arguments_for(kernel, 1),
                           .device = device_of_kind(kernel->device)};
    if (is_small_run() || type_for(kernel, SPT_F64) != SPT_F64 ||
        (kernel->op == SPT_SPMM && (kernel->flags & SPT_KERNEL_VENDOR) != 0)) {
        skip();
    }
    skip_if_lacking(kernel);
    const spt_variant_list list = variants_of(kernel, SPT_SWEEP_DEFAULT);
    spt_matrix matrix = rotation();
    assert_ok(spt_matrix_upload(problem.device, &matrix, SPT_F64, &problem.matrix));
    int taken = 0;
    for (int i = 0; i < list.count; i++) {
        chain c = {NULL, {NULL, NULL}};
        if (spt_instance_create(&c.instance, &list.variants[i], &problem) == SPT_OK) {
            run_chain(problem.device, &c);
            taken++;
        }
        spt_instance_destroy(c.instance);
    }
    spt_matrix_release(problem.device, &problem.matrix);
    spt_matrix_free(&matrix);
    free(list.variants);
    if (taken == 0 && strstr(spt_last_error(), "neither symmetric") != NULL) {
        skip();
    }
    assert_true(taken > 0);
}

int main(int argc, char **argv) {
    const kernel_test tests[] = {
        {"keeps_promises_on_shapes", keeps_promises_on_shapes, false},
        {"keeps_promises_on_real_matrices", keeps_promises_on_real_matrices, false},
        {"knows_its_memory_beforehand", knows_its_memory_beforehand, false},
        {"reads_what_the_last_product_wrote", reads_what_the_last_product_wrote, true},
    };
    const int result = run_on_every_kernel(tests, SPT_COUNT(tests), argc, argv);
    for (int m = 0; real_matrices != NULL && m < real_sources.count; m++) {
        spt_matrix_free(&real_matrices[m]);
    }
    free(real_matrices);
    spt_sources_free(&real_sources);
    return result;
}
