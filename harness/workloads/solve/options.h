/* A solve's settings as a user spells them, and as a database has them. */
#ifndef SPT_HARNESS_WORKLOADS_SOLVE_OPTIONS_H
#define SPT_HARNESS_WORKLOADS_SOLVE_OPTIONS_H

#include "kernels/variant.h"
#include "runtime/solvers/settings.h"

enum { SPT_SOLVE_ARGUMENTS_BYTES = 384, SPT_MAX_SIDES = 96 };

/* Stands for the default sweep. */
#define SPT_ALL_PRECONDITIONERS "all"

typedef struct spt_name_list {
    spt_variant_name items[SPT_MAX_SIDES];
    int count;
} spt_name_list;

/* Appends the names in a list such as "jacobi,ic0:fill=1,f32=1". */
spt_status spt_add_preconditioners(spt_name_list *names, const char *list);

/* The variant, which may be `auto`. `block_size` is 0, or block Jacobi's. */
spt_status spt_name_preconditioner(const char *text, int block_size, spt_device_kind device,
                                   spt_variant *variant);

/* What `op_args` holds. The sides of a sweep are its preconditioners, and otherwise its products,
 * so one of these two is empty. */
typedef struct spt_solve_arguments {
    spt_solve_settings settings;
    int eigenvalues; /* 0 but under LOBPCG */
    spt_variant_name preconditioner;
    spt_variant_name product; /* also empty for the selector's */
    char rhs[24];             /* b's name; empty under LOBPCG */
} spt_solve_arguments;

void spt_solve_arguments_format(const spt_solve_arguments *arguments,
                                char text[SPT_SOLVE_ARGUMENTS_BYTES]);

/* The reverse, but for the settings' type and `check_every`. */
spt_status spt_solve_arguments_parse(const char *text, spt_solve_arguments *arguments);

#endif
