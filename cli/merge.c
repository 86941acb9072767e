#include "cli/cli.h"

#include <stdio.h>

#include "results/merge.h"

static void warn_of_gap(const spt_run_extent *run) {
    cli_error("warning: run %s%s%s is unfinished: it has %d of %d shards in full", run->run,
              run->label[0] != '\0' ? ", " : "", run->label, run->shards_finished, run->shards);
}

static int run(const cli_arguments *arguments) {
    const char *const *files = arguments->operands.words;
    int code = CLI_EXIT_OK;
    bool merged_any = false;
    for (int at = 1; at < arguments->operands.count && code != CLI_EXIT_MACHINE; at++) {
        int64_t added = 0;
        const spt_status status = spt_merge(files[0], files[at], &added);
        code = (int)spt_max(code, cli_exit_code(status));
        if (status == SPT_OK) {
            printf("%s: %lld new problem%s\n", files[at], (long long)added, added == 1 ? "" : "s");
            merged_any = true;
        }
    }
    const spt_status status = merged_any ? spt_each_unfinished_run(files[0], warn_of_gap) : SPT_OK;
    return (int)spt_max(code, cli_exit_code(status));
}

const cli_command cli_merge = {
    .name = "merge",
    .summary = "Add the runs of other databases to one, joining shards",
    .operands = "OUT.db IN.db...",
    .least_operands = 2,
    .most_operands = CLI_ANY_NUMBER,
    .details =
        "OUT.db is made if need be, and loses nothing. Merging again adds only what is new.\n",
    .example = "merge all.db shard-*.db",
    .run = run};
