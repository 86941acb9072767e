#include "cli/cli.h"

#include <stdio.h>

#include "results/import.h"

static struct {
    const char *db;
    spt_import_request request;
} given = {.db = "sparsetune.db"};

static int run(const cli_arguments *arguments) {
    const int files = arguments->operands.count;
    spt_store *store = NULL;
    int benchmarks = 0;
    given.request.paths = arguments->operands.words;
    given.request.path_count = files;
    const spt_status status = spt_import_benchmarks(&given.request, given.db, &store, &benchmarks);
    spt_store_close(store);
    if (status == SPT_OK) {
        printf("%s: added %d benchmark%s in %d run%s\n", given.db, benchmarks,
               benchmarks == 1 ? "" : "s", files, files == 1 ? "" : "s");
    }
    return cli_exit_code(status);
}

static const cli_option options[] = {
    {"db", "FILE", "where results go (default sparsetune.db)", .text = &given.db},
    {"label", "NAME", "a name for the run", .text = &given.request.label},
    {"commit", "ID", "the commit of yours that the run measures", .text = &given.request.commit},
    {"device", "MODEL", "the hardware (default: the file's count of CPUs and its caches)",
     .text = &given.request.device},
    {0}};

const cli_command cli_import = {
    .name = "import",
    .summary = "Store a run of Google Benchmark, for history, plots and the check",
    .operands = "FILE.json...",
    .least_operands = 1,
    .most_operands = CLI_ANY_NUMBER,
    .options = options,
    .details = "Several files are the processes of one measurement, as with bench --repeat.\n",
    .example = "import out.json --label main --commit 4f2a91c",
    .run = run};
