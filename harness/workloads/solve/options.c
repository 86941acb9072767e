#include "harness/workloads/solve/options.h"

#include <stdio.h>
#include <stdlib.h>

#include "harness/auto.h"
#include "harness/number_list.h"
#include "kernels/operations/solve.h"
#include "runtime/solvers/preconditioners.h"

#define BLOCK_JACOBI "block-jacobi"

static bool is_parameter(const char *text) { return text[strcspn(text, ",:=")] == '='; }

spt_status spt_add_preconditioners(spt_name_list *names, const char *list) {
    for (const char *end = NULL; end == NULL || *end != '\0'; list = end + (*end != '\0')) {
        end = strchrnul(list, ',');
        while (*end != '\0' && is_parameter(end + 1)) {
            end = strchrnul(end + 1, ',');
        }
        SPT_CHECK(names->count < SPT_MAX_SIDES, SPT_ERROR_INVALID,
                  "that is more than %d preconditioners; use `bench --op solve`", SPT_MAX_SIDES);
        (void)snprintf(names->items[names->count++].text, SPT_VARIANT_NAME_BYTES, "%.*s",
                       (int)(end - list), list);
    }
    return SPT_OK;
}

spt_status spt_name_preconditioner(const char *text, int block_size, spt_device_kind device,
                                   spt_variant *variant) {
    SPT_CHECK(block_size == 0 || strcmp(text, BLOCK_JACOBI) == 0, SPT_ERROR_INVALID,
              "--block-size is for --preconditioner " BLOCK_JACOBI);
    *variant = (spt_variant){.kernel = &spt_auto_kernel};
    if (strcmp(text, spt_auto_kernel.name) != 0) {
        SPT_TRY(spt_preconditioner_parse(text, device, variant));
        variant->parameters[0] = block_size > 0 ? block_size : variant->parameters[0];
    }
    return SPT_OK;
}

/* Parameters follow the preconditioner as arguments, and a block size is always among them. */
void spt_solve_arguments_format(const spt_solve_arguments *arguments,
                                char text[SPT_SOLVE_ARGUMENTS_BYTES]) {
    const spt_solve_settings *s = &arguments->settings;
    spt_variant_name preconditioner = arguments->preconditioner;
    char *colon = strchr(preconditioner.text, ':');
    const bool lacks_size = strcmp(preconditioner.text, BLOCK_JACOBI) == 0;
    char size[32] = "";
    if (s->restart > 0) {
        (void)snprintf(size, sizeof size, ",restart=%d", s->restart);
    } else if (arguments->eigenvalues > 0) {
        (void)snprintf(size, sizeof size, ",eigenvalues=%d", arguments->eigenvalues);
    }
    if (colon != NULL) {
        *colon = ',';
    }
    (void)snprintf(text, SPT_SOLVE_ARGUMENTS_BYTES,
                   "method=%s%s%s%s%s,rtol=%g,atol=%g,max_iterations=%d%s%s%s%s",
                   spt_method_names[s->method], size,
                   preconditioner.text[0] != '\0' ? ",preconditioner=" : "", preconditioner.text,
                   lacks_size ? ",block_size=4" : "", s->rtol, s->atol, s->max_iterations,
                   arguments->rhs[0] != '\0' ? ",rhs=" : "", arguments->rhs,
                   arguments->product.text[0] != '\0' ? ",product=" : "", arguments->product.text);
}

/* What follows `key`, up to `end` or the end of the text. Empty if the key is not there. */
static spt_variant_name value_of(const char *text, const char *key, const char *end) {
    spt_variant_name value = {""};
    const char *start = strstr(text, key);
    if (start != NULL) {
        start += strlen(key);
        const char *stop = end != NULL ? strstr(start, end) : NULL;
        (void)snprintf(value.text, sizeof value.text, "%.*s",
                       (int)(stop != NULL ? stop - start : (ptrdiff_t)strlen(start)), start);
    }
    return value;
}

static double number_of(const char *text, const char *key) {
    return strtod(value_of(text, key, ",").text, NULL);
}

static int count_of(const char *text, const char *key) {
    return (int)strtol(value_of(text, key, ",").text, NULL, 10);
}

spt_status spt_solve_arguments_parse(const char *text, spt_solve_arguments *arguments) {
    int64_t method = 0;
    SPT_TRY(
        spt_parse_word("method", spt_method_names, value_of(text, "method=", ",").text, &method));
    *arguments =
        (spt_solve_arguments){.settings = {.method = (spt_method)method,
                                           .rtol = number_of(text, ",rtol="),
                                           .atol = number_of(text, ",atol="),
                                           .max_iterations = count_of(text, ",max_iterations="),
                                           .restart = count_of(text, ",restart=")},
                              .eigenvalues = count_of(text, ",eigenvalues="),
                              .preconditioner = value_of(text, ",preconditioner=", ",rtol="),
                              .product = value_of(text, ",product=", NULL)};
    (void)snprintf(arguments->rhs, sizeof arguments->rhs, "%.23s",
                   value_of(text, ",rhs=", ",").text);
    char *comma = strchr(arguments->preconditioner.text, ',');
    if (comma != NULL) {
        *comma = ':';
    }
    return SPT_OK;
}
