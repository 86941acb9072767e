#include "datasets/fetch/index.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum {
    GROUP,
    NAME,
    ROWS,
    COLS,
    NNZ,
    IS_REAL,
    IS_BINARY,
    IS_MESH,
    IS_DEFINITE,
    PATTERN,
    NUMERICAL,
    KIND,
    ENTRIES,
    FIELDS
};

enum { LONGEST_NAME = 200, LINE_BYTES = 2048, HEADER_LINES = 2 };

bool spt_is_plain_name(spt_span name) {
    static const char plain[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-+.";
    return name.length > 0 && name.length <= LONGEST_NAME && name.text[0] != '.' &&
           strspn(name.text, plain) >= (size_t)name.length;
}

static bool read_amount(const char *field, double *amount) {
    return spt_span_amount(spt_span_until(field, "\r\n"), amount) && *amount < 0x1p62;
}

/* A symmetry that was not computed is written as -1 or NaN, and counts as none. */
static double read_symmetry(const char *field) {
    double share = 0;
    return read_amount(field, &share) ? share : 0;
}

static bool parse_listing(char *line, spt_listing *listing) {
    const char *fields[FIELDS];
    line[strcspn(line, "\r\n")] = '\0';
    for (int i = 0; i < FIELDS; i++) {
        fields[i] = strsep(&line, ",");
    }
    if (fields[KIND] == NULL) {
        return false;
    }
    *listing = (spt_listing){.group = fields[GROUP],
                             .name = fields[NAME],
                             .kind = fields[KIND],
                             .is_real = strcmp(fields[IS_REAL], "0") != 0,
                             .pattern_symmetry = read_symmetry(fields[PATTERN]),
                             .numerical_symmetry = read_symmetry(fields[NUMERICAL])};
    return read_amount(fields[ROWS], &listing->rows) && read_amount(fields[COLS], &listing->cols) &&
           read_amount(fields[NNZ], &listing->nnz) &&
           read_amount(fields[fields[ENTRIES] != NULL ? ENTRIES : NNZ], &listing->entries);
}

static spt_status read_lines(FILE *file, spt_index_visitor visitor) {
    char line[LINE_BYTES];
    double promised = 0;
    SPT_CHECK(fgets(line, sizeof line, file) != NULL && read_amount(line, &promised) &&
                  fgets(line, sizeof line, file) != NULL,
              SPT_ERROR_INVALID, "not an index: it does not begin with a count and a date");
    int count = 0;
    for (int number = HEADER_LINES + 1; fgets(line, sizeof line, file) != NULL; number++) {
        spt_listing listing;
        if (line[strspn(line, " \r\n")] == '\0') {
            continue;
        }
        SPT_CHECK(parse_listing(line, &listing), SPT_ERROR_INVALID,
                  "line %d of the index does not describe a matrix", number);
        count++;
        if (visitor.visit != NULL) {
            SPT_TRY(visitor.visit(visitor.context, &listing));
        }
    }
    SPT_CHECK(count >= promised, SPT_ERROR_INVALID, "the index ends after %d of its %.0f matrices",
              count, promised);
    return SPT_OK;
}

spt_status spt_index_read(const char *path, spt_index_visitor visitor) {
    FILE *file = fopen(path, "re");
    SPT_CHECK(file != NULL, SPT_ERROR_IO, "%s", strerror(errno));
    const spt_status status = read_lines(file, visitor);
    (void)fclose(file);
    return status;
}
