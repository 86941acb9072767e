/* sparsetune list: the kernels, their axes and their variants. */
#include "cli/plugins.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness/sweep_list.h"
#include "harness/task_options.h"
#include "harness/workload.h"
#include "kernels/instance.h"
#include "kernels/registry.h"
#include "kernels/variant.h"

static struct {
    const char *device;
    const char *op;
    bool variants;
    bool exhaustive;
} given;

static const cli_option options[] = {
    {"device", "DEVICE", "only the kernels for cpu or for cuda", .text = &given.device},
    {"op", "OP", "only the kernels of this operation, as bench names it", .text = &given.op},
    CLI_PLUGIN_OPTION,
    {"variants", NULL, "name each variant of the default sweep", .flag = &given.variants},
    {"exhaustive", NULL, "name every legal variant", .flag = &given.exhaustive},
    CLI_JSON_OPTION("print JSON, which always names the variants"),
    {0}};

static bool has(const spt_kernel *kernel, unsigned flag) { return (kernel->flags & flag) != 0; }

static json_t *precisions_of(const spt_kernel *kernel) {
    json_t *names = json_array();
    for (spt_value_type type = 1; (int)type <= SPT_VALUE_TYPES; type++) {
        if (spt_kernel_has_types(kernel, spt_types_of(type))) {
            (void)json_array_append_new(names, json_string(spt_value_type_name(type)));
        }
    }
    return names;
}

static void print_precisions(const spt_kernel *kernel) {
    json_t *names = precisions_of(kernel);
    for (size_t at = 0; at < json_array_size(names); at++) {
        printf("%s %s", at == 0 ? "    in" : ",", json_string_value(json_array_get(names, at)));
    }
    putchar('\n');
    json_decref(names);
}

static void print_kernel(const spt_kernel *kernel, spt_variant_list list) {
    printf("%s (%s %s, format %s%s%s%s)\n    %s\n", kernel->name,
           spt_device_kind_name(kernel->device), kernel->op->name, kernel->format,
           has(kernel, SPT_KERNEL_VENDOR) ? ", vendor" : "",
           has(kernel, SPT_KERNEL_VENDOR_DEFAULT) ? "'s default" : "",
           has(kernel, SPT_KERNEL_DETERMINISTIC) ? ", deterministic" : "", kernel->summary);
    print_precisions(kernel);
    const spt_plugin *plugin = spt_plugin_of(kernel);
    if (plugin != NULL) {
        printf("    from %s, hash %s\n", plugin->path, plugin->hash);
    }
    if (has(kernel, SPT_KERNEL_TIMED_ONLY)) {
        printf("    timed, but never selected: %s\n", kernel->caveat);
    }
    for (const spt_axis *axis = kernel->axes; axis < kernel->axes + spt_axis_count(kernel);
         axis++) {
        printf("    %s:", axis->name);
        for (int at = 0; at < axis->count; at++) {
            printf(axis->values[at] == axis->default_value ? " [%d]" : " %d", axis->values[at]);
        }
        putchar('\n');
    }
    for (int at = 0; at < list.count && (given.variants || given.exhaustive); at++) {
        if (list.variants[at].kernel == kernel) {
            printf("        %s\n", spt_variant_format(&list.variants[at]).text);
        }
    }
}

static json_t *axis_json(const spt_axis *axis) {
    json_t *values = json_array();
    for (int at = 0; at < axis->count; at++) {
        (void)json_array_append_new(values, json_integer(axis->values[at]));
    }
    return json_pack("{ss si so}", "name", axis->name, "default", axis->default_value, "values",
                     values);
}

static json_t *kernel_json(const spt_kernel *kernel, spt_variant_list list) {
    json_t *axes = json_array();
    json_t *variants = json_array();
    for (int at = 0; at < spt_axis_count(kernel); at++) {
        (void)json_array_append_new(axes, axis_json(&kernel->axes[at]));
    }
    for (int at = 0; at < list.count; at++) {
        if (list.variants[at].kernel == kernel) {
            (void)json_array_append_new(variants,
                                        json_string(spt_variant_format(&list.variants[at]).text));
        }
    }
    const spt_plugin *plugin = spt_plugin_of(kernel);
    return json_pack(
        "{ss ss ss ss so sb sb sb sb ss? so so so ss? so}", "kernel", kernel->name, "format",
        kernel->format, "device", spt_device_kind_name(kernel->device), "op", kernel->op->name,
        "summary", cli_json_text(kernel->summary), "is_vendor", has(kernel, SPT_KERNEL_VENDOR),
        "is_vendor_default", has(kernel, SPT_KERNEL_VENDOR_DEFAULT), "is_selectable",
        !has(kernel, SPT_KERNEL_TIMED_ONLY), "is_deterministic",
        has(kernel, SPT_KERNEL_DETERMINISTIC), "caveat", kernel->caveat, "axes", axes, "variants",
        variants, "plugin", cli_json_text(plugin != NULL ? plugin->path : NULL), "plugin_hash",
        plugin != NULL ? plugin->hash : NULL, "precisions", precisions_of(kernel));
}

static bool is_wanted(spt_device_kind kind) {
    const char *name = spt_device_kind_name(kind);
    return given.device == NULL || strcmp(given.device, name) == 0 ||
           (kind == SPT_CUDA && strncmp(given.device, "cuda:", strlen("cuda:")) == 0);
}

static bool is_of_wanted_operation(const spt_kernel *kernel) {
    return given.op == NULL || spt_operation_is_named(kernel->op, given.op);
}

/* Prints the kernels, or with --json appends them to `array`. */
static spt_status list_kernels(json_t *array) {
    SPT_CHECK(is_wanted(SPT_CPU) || is_wanted(SPT_CUDA), SPT_ERROR_INVALID,
              "unknown device '%s'; use cpu or cuda", given.device);
    static spt_task_list tasks;
    SPT_TRY(spt_tasks_parse(&(spt_task_text){.op = given.op}, &tasks));
    int listed = 0;
    SPT_TRY(cli_load_plugins());
    const spt_extra_kernels extras = spt_sweep_extra_kernels(&cli_plugins.loaded);
    const spt_kernel *kernel = NULL;
    for (int at = 0; (kernel = spt_kernel_at(&extras, at)) != NULL; at++) {
        spt_variant_list list;
        if (!is_wanted(kernel->device) || !is_of_wanted_operation(kernel)) {
            continue;
        }
        SPT_TRY(spt_list_variants(&extras, kernel->device, kernel->op,
                                  given.exhaustive ? SPT_SWEEP_EXHAUSTIVE : SPT_SWEEP_DEFAULT,
                                  &list));
        if (cli_json) {
            (void)json_array_append_new(array, kernel_json(kernel, list));
        } else {
            print_kernel(kernel, list);
        }
        free(list.variants);
        listed++;
    }
    SPT_CHECK(listed > 0 || !SPT_HAVE_CUDA, SPT_ERROR_DEVICE,
              "%s has no kernels for a GPU; use --device cpu", given.op);
    SPT_CHECK(listed > 0, SPT_ERROR_DEVICE,
              "this build has no kernels for %s; build with nvcc on the PATH", given.device);
    return cli_json ? cli_print_json(json_incref(array)) : SPT_OK;
}

static spt_status run(const cli_arguments *arguments) {
    (void)arguments;
    json_t *array = json_array();
    const spt_status status = list_kernels(array);
    json_decref(array);
    return status;
}

const cli_command cli_list = {
    .name = "list",
    .summary = "Show this build's kernels, their parameters and their variants",
    .options = options,
    .details = "A parameter's default is in brackets. A variant's name leaves defaults out.\n",
    .example = "list --device cpu --variants",
    .run = run};
