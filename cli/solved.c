#include "cli/solved.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness/auto.h"
#include "kernels/operations/solve.h"

static bool is_timed(const spt_solve_side *side) {
    return side != NULL && side->timing->outcome == SPT_CASE_OK;
}

static double total_us(const spt_solve_side *side) {
    return side->timing->times[SPT_WARM].median_us;
}

/* NaN unless both were timed. */
static double speedup(const spt_solve_report *report) {
    return is_timed(report->own) && is_timed(report->baseline)
               ? total_us(report->baseline) / total_us(report->own)
               : NAN;
}

static const char *untimed_status(const spt_solve_side *side) {
    return side->timing->outcome == SPT_CASE_WRONG ? "wrong" : "skipped";
}

typedef struct ranked {
    const spt_solve_side *side;
    double us;
} ranked;

static int ours_and_fastest_first(const void *a, const void *b) {
    const ranked *x = a;
    const ranked *y = b;
    int order = x->side->recipe.is_baseline - y->side->recipe.is_baseline;
    order = order != 0 ? order : (x->us > y->us) - (x->us < y->us);
    return order != 0 ? order : (int)(x->side - y->side);
}

static void rank(const spt_solve_report *report, ranked ranking[SPT_MAX_SIDES]) {
    for (int at = 0; at < report->count; at++) {
        ranking[at] = (ranked){&report->sides[at], spt_side_total_us(report, &report->sides[at])};
    }
    qsort(ranking, (size_t)report->count, sizeof *ranking, ours_and_fastest_first);
}

/* NULL for none. */
static json_t *eigenvalues_json(const spt_solve_side *side, int count) {
    json_t *list = count > 0 ? json_array() : NULL;
    for (int at = 0; at < count; at++) {
        (void)json_array_append_new(list, cli_json_number(side->eigenvalues[at]));
    }
    return list;
}

static json_t *side_json(const spt_solve_report *report, const spt_solve_side *side) {
    if (side == NULL) {
        return json_null();
    }
    if (!is_timed(side)) {
        return json_pack("{ss ss so}", "variant", side->name.text, "outcome", untimed_status(side),
                         "reason", cli_json_text(side->timing->reason));
    }
    const spt_solve_record *s = side->timing->solve;
    json_t *residuals = json_array();
    for (int at = 0; at < s->history.count; at++) {
        (void)json_array_append_new(residuals, cli_json_number(s->history.points[at].norm));
    }
    return json_pack("{ss ss ss so ss ss sI sI so so so sf sf sf so* so}", "variant",
                     side->name.text, "product", s->product, "preconditioner", s->preconditioner,
                     "fallback", cli_json_any_text(s->fallback), "outcome",
                     spt_solve_outcome_name(s->outcome), "reason", s->reason, "iterations",
                     (json_int_t)s->iterations, "products", (json_int_t)s->products, "rhs_norm",
                     cli_json_number(s->rhs_norm), "tolerance", cli_json_number(s->tolerance),
                     "true_residual", cli_json_number(s->true_residual), "setup_us", s->setup_us,
                     "solve_us", s->solve_us, "total_us", total_us(side), "eigenvalues",
                     eigenvalues_json(side, report->arguments.eigenvalues), "residuals", residuals);
}

static json_t *sweep_json(const spt_solve_report *report) {
    ranked ranking[SPT_MAX_SIDES];
    json_t *sides = json_array();
    rank(report, ranking);
    for (int at = 0; at < report->count; at++) {
        (void)json_array_append_new(sides, side_json(report, ranking[at].side));
    }
    return sides;
}

json_t *cli_solve_json(const spt_solve_job *job, const spt_solve_report *report) {
    const spt_solve_settings *settings = &report->arguments.settings;
    const char *winner = report->own != NULL ? report->own->name.text : NULL;
    return json_pack(
        "{so so so so ss ss ss? so so so so*}", "matrix", cli_json_text(job->source->name),
        "device", cli_json_text(report->device), "vendor_library",
        cli_json_any_text(report->vendor_library), "disturbance",
        cli_json_any_text(report->disturbance), "precision", spt_value_type_name(settings->type),
        "method", spt_method_names[settings->method], "preconditioner",
        job->is_sweep ? winner : job->preconditioners.items[0].text, "speedup",
        cli_json_number(speedup(report)), "own", side_json(report, report->own), "baseline",
        side_json(report, report->baseline), "sweep", job->is_sweep ? sweep_json(report) : NULL);
}

static void print_side(const spt_solve_side *side, bool is_sweep) {
    const spt_solve_record *s = side->timing->solve;
    if (is_timed(side)) {
        char title[2 * SPT_VARIANT_NAME_BYTES + 4];
        const bool is_chosen = strcmp(side->name.text, spt_auto_kernel.name) == 0;
        (void)snprintf(title, sizeof title, is_chosen ? "%s (%s)" : "%s", side->name.text,
                       is_sweep ? s->preconditioner : s->product);
        printf("%-28s %-13s %10lld %8lld %10.3e %9.3f %9.3f %9.3f\n", title,
               spt_solve_outcome_name(s->outcome), (long long)s->iterations, (long long)s->products,
               s->rhs_norm > 0 ? s->true_residual / s->rhs_norm : s->true_residual,
               s->setup_us / 1e3, s->solve_us / 1e3, total_us(side) / 1e3);
    } else {
        printf("%-28s %s\n", side->name.text, untimed_status(side));
    }
}

static void print_remarks(const spt_solve_side *side) {
    const spt_solve_record *s = side->timing->solve;
    const char *reason = is_timed(side) ? s->reason : side->timing->reason;
    if (is_timed(side) && !side->recipe.is_baseline &&
        strcmp(side->recipe.preconditioner.text, spt_auto_kernel.name) == 0) {
        printf("The preconditioner was %s%s%s\n", s->preconditioner,
               s->fallback[0] != '\0' ? ", as a fallback: " : ".", s->fallback);
    }
    if (reason[0] != '\0') {
        const size_t length = strlen(side->name.text);
        const bool names_it =
            strncmp(reason, side->name.text, length) == 0 && reason[length] == ':';
        printf("%s%s%s\n", names_it ? "" : side->name.text, names_it ? "" : ": ", reason);
    }
}

void cli_print_solve(const spt_solve_job *job, const spt_solve_report *report) {
    const spt_solve_settings *settings = &report->arguments.settings;
    ranked ranking[SPT_MAX_SIDES];
    rank(report, ranking);
    printf("%s: %s%s%s, in %s on %s\n\n", job->source->name, spt_method_names[settings->method],
           job->is_sweep ? "" : ", preconditioner ",
           job->is_sweep ? "" : job->preconditioners.items[0].text,
           spt_value_type_name(settings->type), report->device);
    printf("%-28s %-13s %10s %8s %10s %9s %9s %9s\n", job->is_sweep ? "preconditioner" : "product",
           "outcome", "iterations", "products",
           settings->method == SPT_LOBPCG ? "residual" : "|b-Ax|/|b|", "set-up ms", "solve ms",
           "total ms");
    for (int at = 0; at < report->count; at++) {
        print_side(ranking[at].side, job->is_sweep);
    }
    printf("\n");
    for (int at = 0; at < report->count; at++) {
        print_remarks(ranking[at].side);
    }
    for (int at = 0; at < report->arguments.eigenvalues && is_timed(report->own); at++) {
        printf("eigenvalue %-3d % .*e\n", at + 1,
               spt_has_real_type(settings->type, SPT_F64) ? 12 : 6, report->own->eigenvalues[at]);
    }
    if (isfinite(speedup(report))) {
        printf("%s has %.2f times the speed of %s%s%s, set-up included.\n", report->own->name.text,
               speedup(report), report->baseline->name.text,
               report->vendor_library[0] != '\0' ? " in " : "", report->vendor_library);
    }
    if (report->own == NULL) {
        printf("No preconditioner solved the system%s.\n",
               job->solution != NULL ? ", so no solution was written" : "");
    }
    if (report->disturbance[0] != '\0') {
        printf("Disturbed: the times may be off, as %s.\n", report->disturbance);
    }
    printf("Results are in %s.\n", job->database);
}
