/* Completion for bash, which works without the package bash-completion. */
#include "cli/manual.h"
#include "cli/options.h"

#include <stdio.h>
#include <string.h>

#include "datasets/collections.h"
#include "harness/workload.h"
#include "kernels/registry.h"

static const char head[] =
    "# Completion of sparsetune for bash, from `sparsetune --bash-completion`.\n"
    "_sparsetune() {\n"
    "    local word=$2 before=$3 commands options words files\n"
    "    # bash splits --name=value at the sign\n"
    "    if [[ $before == = ]]; then before=${COMP_WORDS[COMP_CWORD - 2]}; fi\n";

static const char tail[] =
    "    if ((COMP_CWORD == 1)); then\n"
    "        words=\"$commands help\" options='--version --man-page --bash-completion'\n"
    "        files=\n"
    "    fi\n"
    "    if [[ $word == -* ]]; then words=\"$options --help\" files=; fi\n"
    "    mapfile -t COMPREPLY < <(compgen -W \"${words//,/ }\" -- \"$word\")\n"
    "    if [[ $files ]]; then\n"
    "        # Without a match of ours, bash itself completes and quotes names of files.\n"
    "        if [[ -z $word ]]; then COMPREPLY=(); fi\n"
    "        compopt -o \"$files\"\n"
    "    fi\n"
    "}\n"
    "complete -F _sparsetune sparsetune\n";

/* The first that fits counts. */
static const struct {
    const char *option;
    const char *command; /* NULL for any */
    const char *words;
} choices[] = {
    {"device", NULL, "cpu cuda"},
    {"precision", NULL, "f32 f64 c64 c128 f16 bf16"},
    {"transpose", NULL, "n t c"},
    {"order", NULL, "row col"},
    {"triangle", NULL, "lower upper unit-lower unit-upper"},
    {"op", "check", "spmv spmm"},
    {"op", "select", "spmv spmm sddmm sptrsv"},
    {"method", "solve", "cg bicgstab gmres lobpcg"},
    {"method", NULL, "cg bicgstab gmres"},
    {"preconditioner", "solve", "none jacobi block-jacobi chebyshev sgs ilu0 ic0 isai auto all"},
    {"format", "compare", "table markdown junit json"},
    {"format", "export", "csv json"},
    {"metric", "compare", "loop warm cold stream conversion bytes"},
    {"metric", "export", "loop warm cold stream conversion"}};

static void print_words(const cli_command *command, const cli_option *option) {
    for (int at = 0; at < SPT_COUNT(choices); at++) {
        if (strcmp(option->name, choices[at].option) == 0 &&
            (choices[at].command == NULL || strcmp(command->name, choices[at].command) == 0)) {
            printf("%s", choices[at].words);
            return;
        }
    }
    if (strcmp(option->name, "kernels") == 0 || strcmp(option->name, "variant") == 0) {
        printf("$kernels");
    }
    for (int at = 0; strcmp(option->name, "op") == 0 && spt_workload_at(at) != NULL; at++) {
        const spt_operation *op = spt_workload_at(at)->op;
        if (at == 0 || strcmp(op->family, spt_workload_at(at - 1)->op->family) != 0) {
            printf(" %s", op->family);
        }
    }
}

/* What may follow the option, as an arm of a `case`. */
static void print_value(const cli_command *command, const cli_option *option) {
    const char *files = strstr(option->value, "FILE") != NULL  ? "default"
                        : strstr(option->value, "DIR") != NULL ? "dirnames"
                                                               : "";
    printf("        --%s) files=%s words=\"", option->name, files);
    print_words(command, option);
    printf("\" ;;\n");
}

static void print_command(const cli_command *command) {
    const bool takes_matrix = command->operands != NULL && strstr(command->operands, "MATRIX...");
    printf("    %s)\n        files=%s words='%s' options='", command->name,
           command->operands != NULL ? "default" : "",
           takes_matrix ? spt_collection_names("").text : "");
    for (const cli_option *option = cli_options_of(command); option->name; option++) {
        printf(" --%s", option->name);
    }
    printf("'\n        case $before in\n");
    for (const cli_option *option = cli_options_of(command); option->name; option++) {
        if (option->value != NULL) {
            print_value(command, option);
        }
    }
    printf("        esac\n        ;;\n");
}

void cli_print_bash_completion(const cli_command *const *commands) {
    printf("%s    local kernels='", head);
    for (const spt_kernel *const *kernel = spt_kernels; *kernel != NULL; kernel++) {
        printf(" %s", (*kernel)->name);
    }
    printf("'\n    commands='");
    for (const cli_command *const *command = commands; *command != NULL; command++) {
        printf(" %s", (*command)->name);
    }
    printf("'\n    case ${COMP_WORDS[1]} in\n    help) words=$commands ;;\n");
    for (; *commands != NULL; commands++) {
        print_command(*commands);
    }
    printf("    esac\n%s", tail);
}
