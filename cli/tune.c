/* sparsetune tune: from a results database to a profile. */
#include "tuner/tune.h"

#include <stdio.h>

#include "cli/cli.h"
#include "cli/python.h"
#include "core/label.h"
#include "kernels/operations/solve.h"

static struct {
    const char *db;
    const char *out;
    const char *medians;
    const char *save_medians;
    cli_words runs;
} given = {.out = "profile.json"};

static const cli_option options[] = {
    CLI_DB_OPTION(&given.db),
    {"out", "FILE", "the profile to write (default profile.json)", .text = &given.out},
    {"run", "RUN", "use only the runs with this label or id", .texts = &given.runs},
    {"save-medians", "FILE", "also write the table that models are trained on",
     .text = &given.save_medians},
    {"medians", "FILE", "train on such a table, in place of a database", .text = &given.medians},
    CLI_JSON_OPTION("print JSON, and the models' evaluation to stderr"),
    {0},
};

static void print_summary(const spt_profile *profile) {
    printf("Wrote %s with %d %s and %d %s\n", given.out, profile->count,
           cli_plural(profile->count, "entry", "entries"), profile->models.count,
           cli_plural(profile->models.count, "model", "models"));
    for (int first = 0; first < profile->count;) {
        const spt_profile_entry *entry = &profile->entries[first];
        const spt_tuned_group group = spt_tuned_group_at(profile, first);
        const char *op_args = spt_entry_arguments(entry);
        printf("  %s, %s%s%s, %s: %d %s; most often fastest %s: %s (%d)\n",
               spt_device_label(entry->device, entry->threads).text, entry->op,
               op_args[0] != '\0' ? " " : "", op_args, entry->precision, group.count,
               cli_plural(group.count, "pattern", "patterns"),
               strcmp(entry->op, SPT_SOLVE->name) == 0 ? "to the solution"
               : group.by_loop == group.count          ? "in a loop"
               : group.by_loop == 0                    ? "by warm time"
                                                       : "by loop or warm time",
               group.favourite, group.wins);
        first += group.count;
    }
}

static spt_status print_json(const spt_profile *profile, int disturbed) {
    json_t *groups = json_array();
    for (int first = 0; first < profile->count;) {
        const spt_profile_entry *entry = &profile->entries[first];
        const spt_tuned_group group = spt_tuned_group_at(profile, first);
        (void)json_array_append_new(
            groups,
            json_pack("{so so ss ss ss si ss si}", "device", cli_json_text(entry->device),
                      "threads", entry->threads > 0 ? json_integer(entry->threads) : json_null(),
                      "op", entry->op, "op_args", spt_entry_arguments(entry), "precision",
                      entry->precision, "entries", group.count, "most_often_fastest",
                      group.favourite, "wins", group.wins));
        first += group.count;
    }
    return cli_print_json(json_pack("{so si si si so}", "profile", cli_json_text(given.out),
                                    "entries", profile->count, "models", profile->models.count,
                                    "disturbed", disturbed, "groups", groups));
}

static spt_status run(const cli_arguments *arguments) {
    (void)arguments;
    SPT_CHECK(given.medians == NULL || (given.db == NULL && given.runs.count == 0),
              SPT_ERROR_INVALID, "--medians stands in for --db and --run");
    cli_python python = {"", ""};
    const bool found = cli_find_python("tuner/training/run.py", &python) == SPT_OK;
    spt_disturbed disturbed = {0};
    const spt_tuning tuning = {.database = given.db != NULL ? given.db : CLI_DEFAULT_DB,
                               .runs = given.runs.words,
                               .run_count = given.runs.count,
                               .out = given.out,
                               .medians = given.medians,
                               .save_medians = given.save_medians,
                               .trainer = {python.program, found ? python.script : NULL},
                               .notes = cli_json ? stderr : stdout,
                               .disturbed = &disturbed};
    spt_profile *profile = NULL;
    SPT_TRY(spt_tune(&tuning, &profile));
    if (disturbed.entries > 0) {
        spt_warn(cli_warnings,
                 "%d of the %d entries rest on a disturbed run (%s), so times may be off",
                 disturbed.entries, profile->count, disturbed.example);
    }
    spt_status status = SPT_OK;
    if (cli_json) {
        status = print_json(profile, disturbed.entries);
    } else {
        print_summary(profile);
    }
    spt_profile_destroy(profile);
    return status;
}

const cli_command cli_tune = {
    .name = "tune",
    .summary = "Write the best measured variants, and a model, to a profile",
    .options = options,
    .details =
        "Uses each device's newest result for each case. The library and `select` then find\n"
        "a matrix in the profile by its pattern. With enough matrices, and Python with\n"
        "scikit-learn (see SPARSETUNE_PYTHON), it also trains a model for other matrices.\n"
        "Entries that programs saved to the profile are kept.\n",
    .example = "tune --db r.db --out profile.json",
    .run = run,
};
