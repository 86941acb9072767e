/* Reading the JSON that Google Benchmark writes. */
#ifndef SPT_RESULTS_BENCHMARK_JSON_H
#define SPT_RESULTS_BENCHMARK_JSON_H

#include <jansson.h>

#include "results/records.h"

/* One repetition of one benchmark. Its text belongs to the file. */
typedef struct spt_benchmark_row {
    const char *name;
    const char *reason;
    spt_outcome outcome;
    float real_us;
    int place;
} spt_benchmark_row;

typedef struct spt_benchmark_file {
    json_t *root;
    const json_t *context;   /* may be NULL */
    spt_benchmark_row *rows; /* without aggregates; by name, and then in the file's order */
    int count;               /* at least 1 */
    char device[256];        /* as well as the context tells */
} spt_benchmark_file;

/* Free the file even after a failure. */
spt_status spt_benchmark_file_read(spt_benchmark_file *file, const char *path);

void spt_benchmark_file_free(spt_benchmark_file *file);

/* The member `key` of an object, if it is text; else NULL. */
const char *spt_json_text(const json_t *object, const char *key);

#endif
