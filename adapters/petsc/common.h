/* What the plug-in's parts share: the options, the context and the events of -log_view. */
#ifndef SPT_ADAPTERS_PETSC_COMMON_H
#define SPT_ADAPTERS_PETSC_COMMON_H

#include <petscmat.h>
#include <sparsetune.h>
#include <stdbool.h>

#define SPT_PETSC_NAME "sparsetune"

#if PETSC_VERSION_LT(3, 19, 0)
#define PETSC_SUCCESS 0
#endif
#if PETSC_VERSION_LT(3, 23, 0)
typedef PetscOptionItems *spt_petsc_option_items;
#else
typedef PetscOptionItems spt_petsc_option_items;
#endif

/* 0 for scalars that the library does not have. */
#if defined(PETSC_USE_REAL_DOUBLE)
#define SPT_PETSC_VALUE_TYPE (PetscDefined(USE_COMPLEX) ? SPT_C128 : SPT_F64)
#elif defined(PETSC_USE_REAL_SINGLE)
#define SPT_PETSC_VALUE_TYPE (PetscDefined(USE_COMPLEX) ? SPT_C64 : SPT_F32)
#else
#define SPT_PETSC_VALUE_TYPE 0
#endif

#define SPT_PETSC_INDEX_TYPE (sizeof(PetscInt) == sizeof(int64_t) ? SPT_I64 : SPT_I32)

/* What a plan is chosen for. It is never chosen again, and a matrix tends to serve many solves. */
enum { SPT_PETSC_EXPECTED_PRODUCTS = 2000 };

/* Raises the library's failure as PETSc's. */
#define SPT_PETSC_TRY(call)                                                                        \
    PetscCheck((call) == SPT_OK, PETSC_COMM_SELF, PETSC_ERR_LIB, "sparsetune: %s", spt_last_error())

/* Gives a matrix our operation if it has that of `table`, and so not the program's own. */
#define SPT_PETSC_REPLACE(a, table, op, own)                                                       \
    ((a)->ops->op = (table) != NULL && (a)->ops->op == (table)->op ? (own) : (a)->ops->op)

typedef struct spt_petsc_shared {
    spt_context *context; /* the CPU's */
    /* PETSc's own, of MATSEQAIJ and MATSEQAIJCUSPARSE; NULL until there has been such a matrix. */
    const struct _MatOps *host_ops, *cuda_ops;
    PetscBool check_values; /* all of them before each product, and not just a sample */
    char variant[256];      /* empty: the library chooses */
    int64_t ptap_bytes;     /* the most for one P^T A P; 0: the memory at hand */
    bool has_profile;
    bool dumps;
    PetscInt uploads_id; /* of a count that is composed with a matrix on the GPU */
    PetscLogEvent plan_event, update_event, mult_event, transpose_event, solve_event;
    PetscLogEvent symbolic_event, numeric_event;
} spt_petsc_shared;

extern spt_petsc_shared spt_petsc;

/* Reads the options, and fills spt_petsc. */
PetscErrorCode spt_petsc_start(void);

/* Registers `create` for one of PETSc's matrix types, and gives the function that it replaces. */
PetscErrorCode spt_petsc_wrap_type(MatType type, PetscErrorCode (*create)(Mat),
                                   PetscErrorCode (**replaced)(Mat));

/* Fills spt_petsc.host_ops. */
PetscErrorCode spt_petsc_learn_host_ops(void);

/* Whether the viewer wants a description in words, as that of -ksp_view does. */
PetscErrorCode spt_petsc_wants_summary(PetscViewer viewer, bool *wants);

#endif
