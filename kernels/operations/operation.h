/* Operations. Each has a descriptor, and a header beside this one with its own problem, operands
 * and way of running a kernel. Nothing else in the library knows what an operation is given. */
#ifndef SPT_KERNELS_OPERATIONS_OPERATION_H
#define SPT_KERNELS_OPERATIONS_OPERATION_H

#include "core/status.h"

SPT_BEGIN_C

enum { SPT_MAX_ARGUMENTS = 4 };

/* What, with a matrix and a value type, makes an operation a problem. The operation's header says
 * which value is which. Zeros are the defaults. */
typedef struct spt_arguments {
    int64_t values[SPT_MAX_ARGUMENTS];
} spt_arguments;

/* How one of them is written: `key=number`, or `key=word`. */
typedef struct spt_argument {
    const char *key;          /* NULL if the operation has no argument in this place */
    const char *const *words; /* for the values from 0, ending in NULL; NULL for a number */
    bool writes_zero;         /* which is otherwise left out */
} spt_argument;

struct spt_features;
struct spt_instance;
struct spt_operands;
struct spt_problem;
struct spt_variant;

typedef struct spt_operation {
    const char *name;
    const char *family; /* its own name, or one that it shares with its like */
    spt_argument arguments[SPT_MAX_ARGUMENTS];
    bool has_matrix;
    bool offers_go_by_size; /* so the rule needs no other features of the pattern */

    size_t state_bytes; /* of instance->op_state, which starts zeroed */
    /* Optional: completes a new instance, before its kernel sees it. `problem` is the first
     * member of the operation's own type of problem, if it has one. */
    spt_status (*start)(struct spt_instance *instance, const struct spt_problem *problem);
    /* Optional: false if the variant would decline every matrix, given these arguments. */
    bool (*suits)(const struct spt_variant *variant, const spt_arguments *arguments);

    /* Only in an operation whose instances are operators: runs one. */
    spt_status (*apply)(struct spt_instance *instance, const struct spt_operands *operands);
    /* Optional: what else changes in the arguments when the matrix is replaced by its transpose. */
    void (*transpose_arguments)(spt_arguments *arguments);

    /* Optional: what the arguments add to the features. It sets their `width`, if that is not 1,
     * and `of_operation`. Models keep these names, so a name never changes its meaning. */
    const char *features[SPT_MAX_ARGUMENTS];
    void (*add_features)(const spt_arguments *arguments, struct spt_features *features);
} spt_operation;

spt_status spt_operation_parse(const char *name, const spt_operation **op);

typedef struct spt_arguments_text {
    char text[176];
} spt_arguments_text;

/* The canonical text, for databases and profiles: "", "transpose=t", "dense_cols=8,order=row". */
spt_arguments_text spt_arguments_format(const spt_operation *op, const spt_arguments *arguments);

/* The reverse. Any other spelling is SPT_ERROR_INVALID. */
spt_status spt_arguments_parse(const spt_operation *op, const char *text, spt_arguments *arguments);

SPT_END_C

#endif
