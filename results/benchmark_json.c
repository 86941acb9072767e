#include "results/benchmark_json.h"

#include <errno.h>
#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "results/measurement.h"

const char *spt_json_text(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

/* Google Benchmark writes NaN and Infinity, which JSON lacks. Each becomes an empty array. */
static void blank_non_numbers(char *text) {
    static const char *const words[] = {"-Infinity", "Infinity", "-NaN", "NaN", "-inf", "inf"};
    bool quoted = false;
    for (; *text != '\0'; text++) {
        if (quoted && text[0] == '\\' && text[1] != '\0') {
            text++;
            continue;
        }
        quoted ^= *text == '"';
        for (int at = 0; at < SPT_COUNT(words) && !quoted; at++) {
            if (strncasecmp(text, words[at], strlen(words[at])) == 0) {
                memset(text, ' ', strlen(words[at]));
                text[0] = '[';
                text[1] = ']';
            }
        }
    }
}

static spt_status parse(const char *path, json_t **root) {
    FILE *stream = fopen(path, "re");
    SPT_CHECK(stream != NULL, SPT_ERROR_INVALID, "%s: %s", path, strerror(errno));
    char *text = NULL;
    size_t room = 0;
    const bool has_text = getdelim(&text, &room, '\0', stream) > 0;
    const char *cause = feof(stream) ? "the file is empty" : strerror(errno);
    (void)fclose(stream);
    json_error_t error = {0};
    if (has_text) {
        const int mark = strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
        blank_non_numbers(text);
        *root = json_loads(text + mark, JSON_DECODE_INT_AS_REAL, &error);
    }
    free(text);
    SPT_CHECK(has_text, SPT_ERROR_INVALID, "%s: %s", path, cause);
    SPT_CHECK(*root != NULL, SPT_ERROR_INVALID,
              "%s:%d: not JSON (%s); --benchmark_out=FILE makes Google Benchmark write it", path,
              error.line, error.text);
    return SPT_OK;
}

/* Files from before `run_type` tell only by the name. */
static bool is_aggregate(const json_t *row, const char *name) {
    static const char *const endings[] = {"_mean", "_median", "_stddev", "_cv", "_BigO", "_RMS"};
    const char *type = spt_json_text(row, "run_type");
    if (type != NULL) {
        return strcmp(type, "aggregate") == 0;
    }
    const char *ending = strrchr(name, '_');
    bool found = json_object_get(row, "aggregate_name") != NULL;
    for (int at = 0; at < SPT_COUNT(endings) && ending != NULL; at++) {
        found |= strcmp(ending, endings[at]) == 0;
    }
    return found;
}

static spt_status read_time(const json_t *json, const char *path, spt_benchmark_row *row) {
    static const struct {
        const char *name;
        double us;
    } units[] = {{"ns", 1e-3}, {"us", 1}, {"ms", 1e3}, {"s", 1e6}};
    const json_t *time = json_object_get(json, "real_time");
    const char *unit = spt_json_text(json, "time_unit");
    for (int at = 0; at < SPT_COUNT(units); at++) {
        if (strcmp(unit != NULL ? unit : "ns", units[at].name) == 0) {
            const double us = json_number_value(time) * units[at].us;
            SPT_CHECK(json_is_number(time) && us >= 0 && us <= FLT_MAX, SPT_ERROR_INVALID,
                      "%s: the real_time of %s is missing or is not a time", path, row->name);
            row->real_us = (float)us;
            return SPT_OK;
        }
    }
    return SPT_FAIL(SPT_ERROR_INVALID, "%s: the time_unit of %s is '%s', not ns, us, ms or s", path,
                    row->name, unit);
}

static spt_status add_row(spt_benchmark_file *file, const json_t *json, const char *path) {
    const char *name = spt_json_text(json, "name");
    SPT_CHECK(name != NULL, SPT_ERROR_INVALID, "%s: a benchmark has no name", path);
    if (is_aggregate(json, name)) {
        return SPT_OK;
    }
    spt_benchmark_row *row = &file->rows[file->count];
    *row = (spt_benchmark_row){.name = name, .outcome = SPT_CASE_OK, .place = file->count++};
    if (json_is_true(json_object_get(json, "error_occurred"))) {
        const bool is_wrong = json_is_true(json_object_get(json, "wrong_result"));
        row->outcome = is_wrong ? SPT_CASE_WRONG : SPT_CASE_FAILED;
        row->reason = spt_json_text(json, "error_message");
    } else if (json_is_true(json_object_get(json, "skipped"))) {
        row->outcome = SPT_CASE_SKIPPED;
        row->reason = spt_json_text(json, "skip_message");
    }
    return row->outcome == SPT_CASE_OK ? read_time(json, path, row) : SPT_OK;
}

static int by_name(const void *a, const void *b) {
    const spt_benchmark_row *first = a;
    const spt_benchmark_row *second = b;
    const int order = strcmp(first->name, second->name);
    return order != 0 ? order : first->place - second->place;
}

/* The context names no model. The host's name and the clock rate change on the same hardware. */
static void describe_device(spt_benchmark_file *file) {
    const char *named = spt_json_text(file->context, "device");
    const double cpus = json_number_value(json_object_get(file->context, "num_cpus"));
    if (named != NULL || cpus <= 0) {
        (void)snprintf(file->device, sizeof file->device, "%s",
                       named != NULL ? named : SPT_UNKNOWN_DEVICE);
        return;
    }
    const json_t *caches = json_object_get(file->context, "caches");
    (void)snprintf(file->device, sizeof file->device, "%g CPU%s", cpus, cpus == 1 ? "" : "s");
    for (size_t at = 0; at < json_array_size(caches); at++) {
        const size_t used = strlen(file->device);
        (void)snprintf(file->device + used, sizeof file->device - used, "%s%.0f%s",
                       at == 0 ? ", caches of " : "/",
                       json_number_value(json_object_get(json_array_get(caches, at), "size")) /
                           1024,
                       at + 1 == json_array_size(caches) ? " KiB" : "");
    }
}

spt_status spt_benchmark_file_read(spt_benchmark_file *file, const char *path) {
    *file = (spt_benchmark_file){0};
    SPT_TRY(parse(path, &file->root));
    const json_t *rows = json_object_get(file->root, "benchmarks");
    SPT_CHECK(json_is_array(rows), SPT_ERROR_INVALID,
              "%s: not Google Benchmark's JSON, which has an array \"benchmarks\"", path);
    SPT_CHECK(json_array_size(rows) > 0, SPT_ERROR_INVALID, "%s: holds no benchmarks", path);
    file->rows = calloc(json_array_size(rows), sizeof *file->rows);
    SPT_CHECK(file->rows != NULL, SPT_ERROR_MEMORY, "%s: out of host memory", path);
    for (size_t at = 0; at < json_array_size(rows); at++) {
        SPT_TRY(add_row(file, json_array_get(rows, at), path));
    }
    SPT_CHECK(file->count > 0, SPT_ERROR_INVALID,
              "%s: holds only aggregates, and no samples; run the benchmarks without "
              "--benchmark_report_aggregates_only",
              path);
    qsort(file->rows, (size_t)file->count, sizeof *file->rows, by_name);
    file->context = json_object_get(file->root, "context");
    describe_device(file);
    return SPT_OK;
}

void spt_benchmark_file_free(spt_benchmark_file *file) {
    json_decref(file->root);
    free(file->rows);
    *file = (spt_benchmark_file){0};
}
