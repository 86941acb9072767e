#include "datasets/read.h"

#include <string.h>

#include "datasets/read/formats.h"

static spt_status open_first(const char *path, spt_warnings warnings, spt_unpacker **unpacker,
                             spt_input *input) {
    const char *member = NULL;
    SPT_TRY(spt_unpacker_open(unpacker, path));
    SPT_TRY(spt_unpacker_next(*unpacker, &member));
    SPT_CHECK(member != NULL, SPT_ERROR_INVALID, "%s: is empty", path);
    return spt_input_open(input, *unpacker, path, member, warnings);
}

spt_status spt_read_matrix(const char *path, spt_warnings warnings, spt_matrix *matrix) {
    *matrix = (spt_matrix){.type = SPT_F64};
    spt_unpacker *unpacker = NULL;
    spt_input input = {0};
    spt_entries entries = {0};
    spt_status status = open_first(path, warnings, &unpacker, &input);
    if (status == SPT_OK) {
        status = spt_matrix_market.read(&input, &entries);
    }
    if (status == SPT_OK) {
        status = spt_entries_assemble(&entries, &input, matrix);
    }
    spt_entries_free(&entries);
    spt_input_close(&input);
    spt_unpacker_close(unpacker);
    return status;
}

bool spt_looks_like_matrix(const char *path) {
    spt_unpacker *unpacker = NULL;
    spt_input input = {0};
    const bool claimed = strstr(basename(path), ".mtx") != NULL ||
                         (open_first(path, (spt_warnings){0}, &unpacker, &input) == SPT_OK &&
                          spt_matrix_market.fit(input.window) == SPT_SURE_FIT);
    spt_input_close(&input);
    spt_unpacker_close(unpacker);
    return claimed;
}
