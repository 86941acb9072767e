/* sparsetune tune: from a results database to a profile. */
#include "tuner/tune.h"

#include <stdio.h>

#include "cli/cli.h"

static struct {
    const char *db;
    const char *out;
    cli_words runs;
} given = {.db = "sparsetune.db", .out = "profile.json"};

static const cli_option options[] = {
    {"db", "FILE", "the results database (default sparsetune.db)", .text = &given.db},
    {"out", "FILE", "the profile to write (default profile.json)", .text = &given.out},
    {"run", "RUN", "use only the runs with this id or label; may be repeated",
     .texts = &given.runs},
    {0},
};

static void print_summary(const spt_profile *profile) {
    printf("Wrote %s with %d %s\n", given.out, profile->count,
           profile->count == 1 ? "entry" : "entries");
    for (int first = 0; first < profile->count;) {
        const spt_profile_entry *entry = &profile->entries[first];
        const spt_tuned_group group = spt_tuned_group_at(profile, first);
        printf("  %s, %s, %s: %d %s; most often fastest: %s (%d)\n", entry->device, entry->op,
               entry->precision, group.count, group.count == 1 ? "pattern" : "patterns",
               group.favourite, group.wins);
        first += group.count;
    }
}

static int run(const cli_arguments *arguments) {
    (void)arguments;
    const spt_tuning tuning = {given.db, given.runs.words, given.runs.count, given.out};
    spt_profile *profile = NULL;
    const spt_status status = spt_tune(&tuning, &profile);
    if (status == SPT_OK) {
        print_summary(profile);
    }
    spt_profile_destroy(profile);
    return cli_exit_code(status);
}

const cli_command cli_tune = {
    .name = "tune",
    .summary = "Write the best measured variants to a profile",
    .options = options,
    .details =
        "Uses each device's newest result for each case. The library and `select` then find\n"
        "a matrix in the profile by its pattern.\n",
    .example = "tune --db r.db --out profile.json",
    .run = run,
};
