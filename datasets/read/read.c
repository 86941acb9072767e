#include "datasets/read.h"

#include "datasets/read/cache.h"
#include "datasets/read/formats.h"
#include "datasets/read/members.h"
#include "datasets/read/names.h"
#include "datasets/read/npz.h"

static spt_status parse(spt_input *input, const char *path, const char *member,
                        spt_entries *entries, spt_matrix *matrix) {
    SPT_TRY(spt_is_npz_member(member) ? spt_read_npz(input, path, member, entries)
                                      : spt_read_any_format(input, entries));
    SPT_TRY(spt_entries_assemble(entries, input, matrix));
    return spt_finish_members(input, path);
}

static spt_status read_file(const char *path, spt_warnings warnings, spt_matrix *matrix) {
    spt_input input;
    spt_entries entries = {0};
    const char *member = NULL;
    spt_status status = spt_open_matrix(&input, path, warnings, &member);
    if (status == SPT_OK) {
        status = parse(&input, path, member, &entries, matrix);
    }

    if (status != SPT_OK) {
        spt_matrix_free(matrix);
    }
    spt_entries_free(&entries);
    spt_input_close(&input);
    return status;
}

spt_status spt_read_matrix(const char *path, spt_warnings warnings, spt_matrix *matrix) {
    *matrix = (spt_matrix){.type = SPT_F64};
    return spt_read_through_cache(path, read_file, warnings, matrix);
}

bool spt_looks_like_matrix(const char *path) {
    if (spt_is_companion(path)) {
        return false;
    }
    if (spt_is_named_as_matrix(path)) {
        return true;
    }
    bool holds = false;
    return spt_holds_matrix(path, &holds) == SPT_OK ? holds : spt_is_named_as_container(path);
}
