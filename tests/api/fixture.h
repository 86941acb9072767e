/* A context on each device, and matrices of small integers whose products are exact. */
#ifndef SPT_TESTS_API_FIXTURE_H
#define SPT_TESTS_API_FIXTURE_H

#include <setjmp.h>
#include <sparsetune.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* cmocka.h needs the standard headers above. */
#include <cmocka.h>

enum { MAX_BLOCKS = 32768 };

typedef struct fixture {
    const char *device;
    bool on_gpu;
    spt_context *context; /* NULL if the device is absent */
    char folder[256];     /* the test's own; it fails if anything but `path` is left there */
    char path[256 + 8];   /* an empty file in it */
    struct {
        void *memory;
        bool on_gpu;
    } blocks[MAX_BLOCKS];
    int block_count;
} fixture;

int set_up(void **state);
int tear_down(void **state);

#define ON(device, test) {#test " on " device, test, set_up, tear_down, (void *)(device)}
#define ON_EACH_DEVICE(test) ON("cpu", test), ON("cuda", test)

bool has_gpu(void);
void *gpu_alloc(size_t bytes);
void gpu_free(void *memory);

/* Skips the test if its device is absent. */
fixture *begin(void **state);

/* Zeroed memory that lasts as long as the test. */
void *host_buffer(fixture *f, size_t bytes);

/* A copy that lasts as long as the test. These three wait for the whole device. */
void *copy_to(fixture *f, spt_location location, const void *host, size_t bytes);
void overwrite(const fixture *f, spt_location location, void *to, const void *host, size_t bytes);
void *download(fixture *f, const void *from, size_t bytes);

/* 32-bit indices from 0 on the host, with complex values that real types take the real part of. */
typedef struct sample {
    int32_t rows;
    int32_t cols;
    int32_t nnz;
    int32_t *row_ptr;
    int32_t *col_idx;
    double (*values)[2];
} sample;

/* Rows of 0 to `longest` entries, with unsorted and repeated columns. */
sample random_sample(fixture *f, int32_t rows, int32_t cols, int32_t longest);

/* Tridiagonal in dense blocks of this edge. */
sample banded_sample(fixture *f, int32_t block_rows, int32_t edge);

typedef struct spelling {
    spt_value_type type;
    spt_index_type index_type;
    int base;
    spt_location location;
} spelling;

extern const spelling usual; /* f64, 32-bit, from 0, on the host */

bool is_complex(spt_value_type type);
bool is_single(spt_value_type type);
bool is_half(spt_value_type type);
size_t value_size(spt_value_type type);
spt_value_type scalar_type(spt_value_type type);

/* A half type's number by its definition, and the bits of the nearest to 0 or a normal number. */
double half_value(spt_value_type type, uint16_t bits);
uint16_t half_bits(spt_value_type type, double number);

spt_csr spell(fixture *f, const sample *a, spelling how);

/* Checks that creation succeeds. The caller destroys the plan. */
spt_plan *plan_for(fixture *f, const spt_csr *csr, const spt_options *options);

/* One product: alpha, x, beta and y in the given type, and what y must become. */
typedef struct product {
    const void *alpha;
    const void *beta;
    void *x; /* these two are on the device */
    void *y;
    const void *y_before;
    const void *y_after;
    size_t y_bytes;
} product;

product product_for(fixture *f, const sample *a, spt_value_type type);
void assert_result(fixture *f, const product *p, spt_value_type type);
void assert_multiplies(fixture *f, spt_plan *plan, const sample *a, spt_value_type type);

void write_file(const char *path, const char *text);

#define assert_ok(call) check_status(call, SPT_OK, "", __FILE__, __LINE__)
#define assert_cuda(call) assert_int_equal(call, cudaSuccess)
#define assert_fails(call, status, words) check_status(call, status, words, __FILE__, __LINE__)
void check_status(spt_status got, spt_status wanted, const char *words, const char *file, int line);

/* Each file of tests runs its own group and gives the number that failed. */
int test_abi(void);
int test_plans(void);
int test_refusals(void);
int test_streams(void);
int test_hooks(void);
int test_triangular(void);
int test_epilogues(void);
int test_solvers(void);
int test_eigenpairs(void);
int test_dependent(void);
int test_waiting(void);
int test_zeros(void);
int test_threads(void);
int test_process(void);
int test_formulas(void);
int test_rules(void);
int test_choosing(void);
int test_measuring(void);
int test_patterns(void);
int test_profiles(void);

#endif
