#include "harness/task_options.h"

#include <string.h>

spt_status spt_tasks_add(spt_task_list *tasks, spt_task task) {
    SPT_CHECK(spt_workload_of(task.op) != NULL, SPT_ERROR_INVALID, "%s cannot be measured",
              task.op->name);
    for (int at = 0; at < tasks->count; at++) {
        if (spt_task_equal(&tasks->items[at], &task)) {
            return SPT_OK;
        }
    }
    SPT_CHECK(tasks->count < SPT_MAX_TASKS, SPT_ERROR_INVALID,
              "that makes more than %d problems for each matrix; split the run", SPT_MAX_TASKS);
    tasks->items[tasks->count++] = task;
    return SPT_OK;
}

const spt_task_option *spt_task_option_at(int wanted) {
    const spt_task_option *seen[SPT_MAX_TASK_OPTIONS];
    int count = 0;
    for (int at = 0; spt_workload_at(at / SPT_MAX_ARGUMENTS) != NULL; at++) {
        const spt_task_option *option =
            spt_workload_at(at / SPT_MAX_ARGUMENTS)->options[at % SPT_MAX_ARGUMENTS];
        int first = 0;
        while (first < count && seen[first] != option) {
            first++;
        }
        if (option != NULL && first == count && count < SPT_MAX_TASK_OPTIONS) {
            seen[count++] = option;
        }
    }
    return wanted < count ? seen[wanted] : NULL;
}

int spt_task_option_named(const char *name) {
    int at = 0;
    while (strcmp(spt_task_option_at(at)->name, name) != 0) {
        at++;
    }
    return at;
}

static const char *op_of(const spt_task_text *text) { return text->op != NULL ? text->op : "spmv"; }

static spt_status check_options(const spt_workload *workload, const spt_task_text *text) {
    for (int at = 0; spt_task_option_at(at) != NULL; at++) {
        bool is_taken = false;
        for (int argument = 0; argument < SPT_MAX_ARGUMENTS; argument++) {
            is_taken = is_taken || workload->options[argument] == spt_task_option_at(at);
        }
        SPT_CHECK(text->lists[at] == NULL || is_taken, SPT_ERROR_INVALID, "--op %s takes no --%s",
                  op_of(text), spt_task_option_at(at)->name);
    }
    return SPT_OK;
}

static spt_status values_of(const spt_workload *workload, int argument, const spt_task_text *text,
                            spt_number_list *values) {
    const spt_task_option *option = workload->options[argument];
    *values = (spt_number_list){.count = 1};
    if (option == NULL) {
        return SPT_OK;
    }
    const char *given = text->lists[spt_task_option_named(option->name)];
    const char *list = given != NULL ? given : option->fallback;
    return list != NULL ? spt_parse_list(option->name, list, option->parse,
                                         &workload->op->arguments[argument], values)
                        : SPT_OK;
}

/* The first argument changes fastest, so that tasks which share a trial are neighbours. */
static spt_status add_tasks(const spt_workload *workload, spt_value_type type,
                            const spt_task_text *text, spt_task_list *tasks) {
    spt_number_list lists[SPT_MAX_ARGUMENTS] = {{.count = 1}};
    int combinations = 1;
    SPT_TRY(check_options(workload, text));
    SPT_CHECK(workload->has_halves || spt_refuse_halves(op_of(text), type) == SPT_OK,
              SPT_ERROR_INVALID, "%s", spt_last_error());
    for (int at = workload->op->has_matrix ? 0 : SPT_SIZE_ARGUMENT + 1; at < SPT_MAX_ARGUMENTS;
         at++) {
        SPT_TRY(values_of(workload, at, text, &lists[at]));
        combinations *= lists[at].count;
    }
    for (int combination = 0; combination < combinations; combination++) {
        spt_task task = {.op = workload->op, .type = type};
        for (int at = 0, rest = combination; at < SPT_MAX_ARGUMENTS; rest /= lists[at++].count) {
            task.arguments.values[at] = lists[at].items[rest % lists[at].count];
        }
        const char *refusal = workload->refuses != NULL ? workload->refuses(&task) : NULL;
        SPT_CHECK(refusal == NULL || strcmp(op_of(text), task.op->name) != 0, SPT_ERROR_INVALID,
                  "%s %s", task.op->name, refusal);
        SPT_TRY(refusal == NULL ? spt_tasks_add(tasks, task) : SPT_OK);
    }
    return SPT_OK;
}

spt_names spt_operation_families(const char *typed) {
    spt_names known = {.guess.typed = typed};
    for (int at = 0; spt_workload_at(at) != NULL; at++) {
        const spt_operation *op = spt_workload_at(at)->op;
        if (at == 0 || strcmp(op->family, spt_workload_at(at - 1)->op->family) != 0) {
            spt_names_add(&known, op->family);
        }
        spt_consider(&known.guess, op->name);
    }
    return known;
}

static spt_status parse_type(const char *word, int64_t *value) {
    spt_value_type type = SPT_F64;
    SPT_TRY(spt_value_type_parse(word, &type));
    *value = type;
    return SPT_OK;
}

spt_status spt_tasks_parse(const spt_task_text *text, spt_task_list *tasks) {
    spt_number_list types;
    tasks->count = 0;
    SPT_TRY(spt_parse_list("precision", text->precision != NULL ? text->precision : "f64",
                           parse_type, NULL, &types));
    for (int type = 0; type < types.count; type++) {
        for (int at = 0; spt_workload_at(at) != NULL; at++) {
            if (spt_operation_is_named(spt_workload_at(at)->op, op_of(text))) {
                SPT_TRY(
                    add_tasks(spt_workload_at(at), (spt_value_type)types.items[type], text, tasks));
            }
        }
    }
    const spt_names known = spt_operation_families(op_of(text));
    SPT_CHECK(tasks->count > 0, SPT_ERROR_INVALID, "unknown operation '%s'; use one of %s%s",
              op_of(text), known.text, spt_hint_of(&known.guess).text);
    return SPT_OK;
}

spt_status spt_sources_add_sizes(spt_source_list *sources, const spt_operation *op,
                                 const spt_task_text *text) {
    spt_number_list sizes;
    SPT_TRY(values_of(spt_workload_of(op), SPT_SIZE_ARGUMENT, text, &sizes));
    for (int at = 0; at < sizes.count; at++) {
        SPT_TRY(spt_sources_add_size(sources, op, sizes.items[at]));
    }
    return SPT_OK;
}
