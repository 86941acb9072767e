/* MATRIX operands. */
#include "cli/cli.h"

spt_status cli_add_sources(spt_source_list *list, cli_words arguments) {
    for (int i = 0; i < arguments.count; i++) {
        SPT_TRY(spt_sources_add(list, arguments.words[i], cli_warnings));
    }
    return SPT_OK;
}

spt_status cli_load_one(const char *argument, spt_source_list *list, spt_matrix *matrix) {
    SPT_TRY(spt_sources_add(list, argument, cli_warnings));
    SPT_CHECK(list->count == 1, SPT_ERROR_INVALID,
              "%s names %d matrices and this command takes one, such as %s", argument, list->count,
              list->sources[0].spec);
    return spt_source_load(&list->sources[0], cli_warnings, matrix);
}
