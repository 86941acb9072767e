/* What the harness adds to an operation of the library: its options, operands, a right answer and
 * counts. The sweep knows no operation by name. */
#ifndef SPT_HARNESS_WORKLOAD_H
#define SPT_HARNESS_WORKLOAD_H

#include "harness/answer.h"
#include "harness/number_list.h"
#include "harness/task.h"
#include "kernels/instance.h"

/* An option of `bench`: a list of values for one of an operation's arguments. Workloads that take
 * the same option share its descriptor. */
typedef struct spt_task_option {
    const char *name;
    const char *help;
    const char *fallback;    /* the list when none is given; NULL for just 0 */
    spt_number_parser parse; /* NULL for the argument's own words */
} spt_task_option;

/* A variant that is ready to run on a trial. Starts as zeros. */
typedef struct spt_prepared {
    void *object; /* of the type that the workload's `run` takes */
    void (*destroy)(void *object);
    spt_variant variant; /* for `auto`, the pick */
    spt_footprint footprint;
} spt_prepared;

/* A problem made ready on its device: the matrix, the operands and the right answer. Starts as
 * zeros, and must not move once open. */
typedef struct spt_trial {
    const struct spt_workload *workload; /* NULL unless it is open */
    spt_task task;
    spt_problem problem; /* closing releases its matrix */
    spt_counts counts;
    /* On the device, in an operation with one of each. A loop time needs their sizes. */
    void *input;
    void *output;
    int64_t input_bytes;
    int64_t output_bytes;
    /* Whether a call builds on its last output, so that only one after a poisoning is checked. */
    bool accumulates;
    bool waits;                  /* in each call, so that none can be captured in a graph */
    char note[SPT_REASON_BYTES]; /* what `prepare` found out, if anything, for ok cases' reasons */
    const spt_prepared
        *checked; /* during a check, what made the output; the check may run it again */

    spt_workspace memory;
    spt_workspace arranged_memory;
    void *state; /* the workload's */
} spt_trial;

/* When a call that can stop by itself declines. Either may be infinite. */
typedef struct spt_call_limits {
    double total_us;
    double give_up_us; /* after its set-up, which later calls of a program may repay */
} spt_call_limits;

/* The second of those, where the fastest rival takes this long in all. */
double spt_give_up_us(double best_us);

typedef struct spt_workload {
    const spt_operation *op;
    const spt_task_option *options[SPT_MAX_ARGUMENTS]; /* in the places of their arguments */
    /* Optional: why it cannot take these arguments, though others of its family can; else NULL. */
    const char *(*refuses)(const spt_task *task);
    const char *baseline; /* what the kernels marked as a vendor's are, if they are no vendor's */

    /* Set if `prepare` may take unforeseeably long, and says on what. It then gets one time limit,
     * and a problem that passes that is skipped. */
    const char *open_ended_step;

    /* NULL if only `prepare` can tell, which then sets trial->counts. */
    spt_counts (*counts)(const spt_task *task, const spt_matrix *host);

    size_t state_bytes; /* of trial->state, which starts zeroed */

    /* Makes the operands and the right answer, in trial->memory, and completes trial->problem.
     * May decline. `host` is empty in an operation without a matrix. */
    spt_status (*prepare)(spt_trial *trial, const spt_matrix *host);
    /* Optional: makes, in trial->arranged_memory, what depends on the first `arranged` arguments.
     * Tasks that differ only in those share one `prepare`. */
    spt_status (*arrange)(spt_trial *trial);
    int arranged;

    bool has_auto;   /* whether the selector chooses for it */
    bool has_halves; /* whether it takes f16 and bf16 */
    bool has_loop;   /* whether a solver makes the next x from y: see core/loop_time.h */

    /* Converts, and waits. After a failure there is nothing to destroy. */
    spt_status (*create)(const spt_trial *trial, const spt_variant *variant,
                         spt_prepared *prepared);
    /* One call, ordered on the stream. */
    spt_status (*run)(const spt_trial *trial, const spt_prepared *prepared);
    /* In place of `run`, where a call is long and includes the conversion, as a whole solve does.
     * It waits, and gives its own time, which is the case's only one: the warm time. */
    spt_status (*time_call)(const spt_trial *trial, const spt_prepared *prepared,
                            const spt_call_limits *limits, double *us);
    /* Optional: completes the record of an ok case, and fills in its `solve`. */
    void (*describe)(const spt_prepared *prepared, spt_case_record *record);

    /* Spoils the output, so that only a right call restores it. */
    spt_status (*poison)(spt_trial *trial);
    /* Waits, and compares the output with the right answer. Any number of calls came before. */
    spt_status (*check)(spt_trial *trial, spt_verdict *verdict);
    /* Optional: frees what the workspaces do not hold. Also called after a failure. */
    void (*free)(spt_trial *trial);
} spt_workload;

/* NULL past the last. A family's members are neighbours. */
const spt_workload *spt_workload_at(int at);

/* NULL if the harness cannot measure it. */
const spt_workload *spt_workload_of(const spt_operation *op);

static inline bool spt_has_long_calls(const spt_operation *op) {
    return spt_workload_of(op)->time_call != NULL;
}

/* By its own name or its family's. */
bool spt_operation_is_named(const spt_operation *op, const char *name);

/* Takes the instance over. */
spt_prepared spt_prepared_of(spt_instance *instance);

/* A `create` for an operation whose kernels' instances are run as they are. */
spt_status spt_prepare_instance(const spt_variant *variant, const spt_problem *problem,
                                spt_prepared *prepared);

/* The same for the trial's own problem, where `auto` is the rule's pick. */
spt_status spt_prepare_chosen_instance(const spt_trial *trial, const spt_variant *variant,
                                       spt_prepared *prepared);

#endif
