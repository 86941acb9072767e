/* A x = b on the host: the right-hand side and the solution's file. */
#ifndef SPT_HARNESS_WORKLOADS_SOLVE_SYSTEM_H
#define SPT_HARNESS_WORKLOADS_SOLVE_SYSTEM_H

#include "datasets/read/read.h"

#define SPT_DEFAULT_RHS "ones"

typedef struct spt_system {
    const spt_matrix *a;
    spt_number *b; /* free() it */
    double b_norm;
    bool is_complex;
    char rhs_name[24]; /* the default's, or a hash of the values */
} spt_system;

/* Refuses a matrix that is not square. b is all ones if `path` is NULL. */
spt_status spt_system_make(spt_system *system, const spt_matrix *a, const char *path,
                           spt_warnings warnings);

/* Refuses a type that cannot hold the largest value of A or of b, with all its digits. */
spt_status spt_system_check_range(const spt_system *system, spt_value_type type);

/* Declines a matrix that is not Hermitian, or whose diagonal shows that it is not definite. */
spt_status spt_system_check_definite(const spt_system *system);

/* As a Matrix Market array. The columns follow each other in x. */
spt_status spt_write_solution(const char *path, spt_value_type type, const void *x, int32_t rows,
                              int columns);

#endif
