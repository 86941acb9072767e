/* What a sweep hands to the store. docs/database.md says what each figure means. */
#ifndef SPT_RESULTS_STORE_RECORDS_H
#define SPT_RESULTS_STORE_RECORDS_H

#include "core/device.h"

enum {
    SPT_HASH_BYTES = 40,
    SPT_SETTINGS_DIGITS = 16, /* of a job's hash; the rest stands for its matrices */

    SPT_REASON_BYTES = 320,
    SPT_FEATURES_BYTES = 2048,
    SPT_HISTOGRAM_BINS = 64,
    SPT_PICTURE_EDGE = 64
};

/* One shard of a run, and the run that it belongs to. Optional text may be NULL. */
typedef struct spt_run_record {
    const char *label;
    const char *commit;
    const char *command;
    const char *host;
    const char *job; /* a hash of what was asked for, equal on all shards */
    int shard;
    int shards;
    int repetition;
    int samples;
    bool stops_early;
    const char *matrix_values; /* as the column has them; NULL for true */
    const spt_device *device;
    const char *vendor_library;
    double read_gbps;
    double cache_gbps;
    const char *version;
    const char *compiler;
    const char *build_type;
    const char *build_id;
    const char *plugins;
} spt_run_record;

typedef struct spt_matrix_record {
    char hash[SPT_HASH_BYTES];
    char fingerprint[SPT_HASH_BYTES];
    int64_t rows;
    int64_t cols;
    int64_t nnz;
    bool is_complex;
    int64_t row_min;
    int64_t row_max;
    double row_stddev;
    int64_t histogram[SPT_HISTOGRAM_BINS]; /* [b] counts the rows whose length has b bits */
    char features[SPT_FEATURES_BYTES];     /* a JSON object of numbers; empty if unknown */
    int picture_rows;
    int picture_cols;
    /* Row by row: 0 for no entries, else 1 to 255 by the logarithm of their count. */
    uint8_t picture[SPT_PICTURE_EDGE * SPT_PICTURE_EDGE];
} spt_matrix_record;

typedef enum spt_metric { SPT_WARM, SPT_LOOP, SPT_STREAM, SPT_COLD, SPT_METRICS } spt_metric;

/* The samples of one metric. */
typedef struct spt_series {
    int count; /* 0 if it was not measured */
    float *samples_us;
    double median_us;
} spt_series;

/* From its samples, of which there is at least one. They keep their order. */
spt_status spt_series_set_median(spt_series *series);

typedef enum spt_outcome {
    SPT_CASE_PENDING = 0, /* never stored */
    SPT_CASE_OK,
    SPT_CASE_SKIPPED,
    SPT_CASE_WRONG,
    SPT_CASE_FAILED
} spt_outcome;

typedef struct spt_variant_record {
    const char *name;
    const char *kernel;
    const char *format;
    bool is_vendor;
    bool is_vendor_default;
    bool is_plain; /* the baseline where there is no vendor; it is not stored */
    bool is_selectable;
    bool is_deterministic;
    const char *plugin; /* the name of an outside kernel's file; else NULL */
    const char *caveat; /* what such a kernel declares, if it is a research kernel; else NULL */
    bool needs_plain_calls;
} spt_variant_record;

/* Starts the reason of a case that was skipped only for being far behind another. */
#define SPT_GIVEN_UP "given up as too slow"

/* Times are stored only if the outcome is SPT_CASE_OK. */
typedef struct spt_case_record {
    const spt_variant_record *variant;
    spt_outcome outcome;
    char reason[SPT_REASON_BYTES];
    spt_series times[SPT_METRICS];
    spt_series confirmed[SPT_METRICS]; /* taken afresh, in turns with other variants, if at all */
    unsigned roles;                    /* a bit for each spt_role; only a confirmed case has any */
    double convert_us;
    int64_t bytes;
    int64_t peak_bytes;
    double error;
    struct spt_solve_record *solve; /* NULL in other operations */
} spt_case_record;

void spt_case_settle(spt_case_record *record, spt_outcome outcome, const char *reason);

/* Takes a case back to pending. */
void spt_case_reset(spt_case_record *record);

/* The variants that a problem's speed-ups compare. */
typedef enum spt_role {
    SPT_OWN,
    SPT_VENDOR_BEST,
    SPT_VENDOR_DEFAULT,
    SPT_PLAIN_CSR,
    SPT_ROLES
} spt_role;

/* The work in one call. */
typedef struct spt_counts {
    int64_t flops;
    int64_t moved_bytes; /* by plain CSR, if it touched everything once */
    int64_t floor_bytes; /* the same without the indices */
} spt_counts;

typedef struct spt_problem_record {
    const char *op;
    const char *op_args;
    const char *precision;
    spt_counts counts;
    char disturbance[SPT_REASON_BYTES];
    spt_case_record *cases;
    int case_count;
} spt_problem_record;

/* The case that has the role, or NULL. */
const spt_case_record *spt_problem_role(const spt_problem_record *record, spt_role role);

/* Forgets the confirmed times, and the roles. */
void spt_problem_clear_confirmation(spt_problem_record *record);

/* For a problem that cannot be set up: settles all its cases that have no worse outcome. */
void spt_problem_abandon(spt_problem_record *record, spt_outcome outcome, const char *reason);

/* All that was measured on one matrix. */
typedef struct spt_source_record {
    const char *name;
    const char *source;
    const char *group; /* these two may be NULL */
    const char *kind;
    const spt_matrix_record *matrix; /* NULL for operations without one */
    const spt_problem_record *problems;
    int problem_count;
} spt_source_record;

#endif
