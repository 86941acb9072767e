/* Finding measurements and reading their cases back. A measurement is what one `bench` or `import`
 * command stored: a run with its repetitions, each of which was a process of its own. */
#ifndef SPT_RESULTS_STORE_MEASUREMENT_H
#define SPT_RESULTS_STORE_MEASUREMENT_H

#include "core/guess.h"
#include "results/store/records.h"
#include "results/store/store.h"

#define SPT_IMPORTED "imported" /* the op, and the kind of device, of an imported run */
#define SPT_UNKNOWN_DEVICE "unknown"

/* What is known of a measurement, as text: empty if nothing is. */
typedef enum spt_fact {
    SPT_FACT_RUN,
    SPT_FACT_LABEL,
    SPT_FACT_COMMIT,
    SPT_FACT_STARTED,
    SPT_FACT_DEVICE,
    SPT_FACT_DEVICE_KIND,
    SPT_FACT_BUILD_ID,
    SPT_FACT_VALUES,  /* of the matrices: "true", "random", "f32" or "bf16" */
    SPT_FACT_THREADS, /* a change in this or any later one may explain a change in speed */
    SPT_FACT_DRIVER,
    SPT_FACT_RUNTIME,
    SPT_FACT_VENDOR_LIBRARY,
    SPT_FACT_COMPILER,
    SPT_FACT_BUILD_TYPE,
    SPT_FACT_PLUGINS,
    SPT_FACTS
} spt_fact;

/* As the view `runs` names them. */
extern const char *const spt_fact_names[SPT_FACTS];

typedef struct spt_measurement {
    int64_t id;
    char facts[SPT_FACTS][256];
    int runs;
    int samples;
    bool is_finished;
    bool is_accepted;
    bool is_imported;
    uint64_t command; /* a hash of it if it names thread counts; else 0 */
    char suffix[32];  /* of its cases' names: "/threads:2", if it is one of several counts */
} spt_measurement;

typedef struct spt_measurements {
    spt_measurement *items; /* free() it */
    int count;
} spt_measurements;

/* Newest first, those that `name` fits best: as a label, a run's id or a commit, or else as the
 * start of an id or a commit. NULL fits all. */
spt_status spt_store_measurements(spt_store *store, const char *name, spt_measurements *found);

/* The same, but none is an error. Free the items even after a failure. */
spt_status spt_store_find(spt_store *store, const char *name, spt_measurements *found);

/* Keeps the first measurement, and the first one for each other thread count that has its label,
 * commit, build, device and values, and if so wanted its command. Gives them suffixes if there are
 * several.
 */
void spt_keep_thread_counts(spt_measurements *list, bool of_one_command);

/* The label that `typed` may have meant; nothing if a run has that very label. */
spt_hint spt_store_label_hint(spt_store *store, const char *typed);

/* Whether its command line holds the text. */
spt_status spt_store_command_has(spt_store *store, const spt_measurement *measurement,
                                 const char *text, bool *has);

/* Makes history start at the measurement. */
spt_status spt_store_accept(spt_store *store, const spt_measurement *measurement);

/* What is read of a case. Only the first four have more than one sample in a run. */
typedef enum spt_quantity {
    SPT_QUANTITY_LOOP, /* an operation that has none gives its warm time */
    SPT_QUANTITY_WARM,
    SPT_QUANTITY_STREAM,
    SPT_QUANTITY_COLD,
    SPT_QUANTITY_CONVERSION,
    SPT_QUANTITY_BYTES,
    SPT_QUANTITIES
} spt_quantity;

extern const char *const spt_quantity_names[SPT_QUANTITIES];

spt_status spt_quantity_parse(const char *name, spt_quantity *quantity);

/* One case in one run. It lasts only as long as the visit. */
typedef struct spt_reading {
    const char *name;     /* matrix/op/precision/variant, or an imported benchmark's own */
    const char *identity; /* the same with the matrix's id */
    const char *source;
    const char *op;
    const char *op_args;
    const char *precision;
    const char *variant;
    const char *reason;
    const char *suffix;      /* the measurement's, which both names end with */
    const char *disturbance; /* empty if there was none, or the quantity is no time */
    int process;             /* from 0, within the measurement */
    spt_quantity quantity;
    spt_outcome outcome;
    double *samples; /* which the visitor may change */
    int count;
} spt_reading;

typedef spt_status (*spt_reading_visitor)(void *visitor, const spt_reading *reading);

/* In the order of their names. A visit that fails ends the walk. */
spt_status spt_store_readings(spt_store *store, const spt_measurement *measurement,
                              spt_quantity quantity, spt_reading_visitor visit, void *visitor);

#endif
