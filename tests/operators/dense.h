/* What transposes, dense matrices and reading back must give, by plain loops over a sample. */
#ifndef SPT_TESTS_OPERATORS_DENSE_H
#define SPT_TESTS_OPERATORS_DENSE_H

#include "core/clock.h"
#include "tests/api/fixture.h"

/* op(A). A transposed row's columns ascend, and repeats keep their order. */
sample op_of(fixture *f, const sample *a, spt_transpose op);

/* The same pattern with other values. */
sample revalued(fixture *f, const sample *a);

/* Entry e of the triplets is entry e * stride of the sample, so a prime stride shuffles them. */
spt_coo triplets_of(fixture *f, const sample *a, spelling how, int64_t stride);

/* Captures the work, on a GPU, and then runs it once. */
void run_as_graph(fixture *f, spt_work work);

typedef struct spmm_case {
    int64_t columns;
    spt_order b_order;
    spt_order c_order;
    spt_transpose op_b;
    int64_t gap;   /* between rows or columns; NaN in B, and untouched in C */
    bool no_alpha; /* alpha is 0, and B is all NaN */
    bool no_beta;  /* beta is 0, and C is all NaN */
    spt_location scalars;
} spmm_case;

/* The product is recorded as a graph and then run. */
void assert_multiplies_dense(fixture *f, spt_plan *plan, const sample *op_a, spt_value_type type,
                             spmm_case how);

void assert_reads_back(fixture *f, const spt_plan *plan, const sample *op_a, spelling how);

/* Later plans cut their matrix into parts of at most this many entries. 0 is the library's own. */
void set_part_entries(fixture *f, int64_t entries);

typedef struct failing_allocator {
    fixture *f;
    int until_failure; /* falls by one at each request, and the one that finds 0 is refused */
    int held;
    char *next; /* nothing is reused, so nothing has to wait */
} failing_allocator;

/* Gives the context one that refuses nothing yet. */
failing_allocator *install_failing_allocator(fixture *f);

int test_forms(void);
int test_halves(void);
int test_scratch(void);
int test_values(void);

#endif
