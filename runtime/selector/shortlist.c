#include "runtime/selector/shortlist.h"

#include "core/clock.h"
#include "runtime/selector/options.h"

static spt_status admit(const spt_request *request, const char *name, spt_variant *variant) {
    const spt_options *options = &request->options;
    SPT_TRY(spt_variant_parse_among(request->extras, name, request->spec.problem.device->kind,
                                    request->spec.problem.op, variant));
    SPT_TRY(spt_options_allow(options, variant));
    /* Where the offers go by size, their costs decide, and none may keep the CSR. */
    SPT_CHECK(options->expected_calls != 1 || variant->kernel->op->offers_go_by_size ||
                  (variant->kernel->flags & SPT_KERNEL_KEEPS_CSR) != 0,
              SPT_ERROR_DECLINED, "one call repays no conversion");
    return SPT_OK;
}

/* A full list drops its dearest. */
static void insert(spt_shortlist *list, const spt_options *options,
                   const spt_shortlist_entry *entry) {
    const double cost = spt_options_cost(options, &entry->candidate);
    int at = list->count;
    while (at > 0 && cost < spt_options_cost(options, &list->entries[at - 1].candidate)) {
        at--;
    }
    if (at < SPT_MAX_CANDIDATES) {
        list->count = (int)spt_min(list->count + 1, SPT_MAX_CANDIDATES);
        memmove(&list->entries[at + 1], &list->entries[at],
                (size_t)(list->count - 1 - at) * sizeof *entry);
        list->entries[at] = *entry;
    }
}

void spt_shortlist_add(spt_shortlist *list, const spt_request *request,
                       const spt_candidate *candidates, int count) {
    for (int i = 0; i < count; i++) {
        spt_shortlist_entry entry = {.candidate = candidates[i]};
        const spt_status status = admit(request, candidates[i].name.text, &entry.variant);
        if (status == SPT_OK) {
            insert(list, &request->options, &entry);
            continue;
        }
        spt_explained_candidate *explained = spt_explain_rejected(
            request->explanation, list->source, &candidates[i], spt_last_error());
        if (explained != NULL) {
            explained->stale = status == SPT_ERROR_INVALID && strcmp(list->source, "rule") != 0;
        }
    }
}

/* A deterministic plan may not depend on how much memory happens to be free. */
bool spt_may_fall_back(const spt_request *request, spt_status status) {
    return status == SPT_ERROR_DECLINED ||
           (status == SPT_ERROR_MEMORY && !request->options.deterministic);
}

spt_status spt_shortlist_try(spt_shortlist *list, const spt_request *request, spt_operator **op) {
    const spt_shortlist_entry *entry = &list->entries[list->next++];
    const double start = spt_now_us();
    const spt_status status =
        spt_operator_create(op, &entry->variant, &request->spec, request->options.memory_limit);
    list->converted_us = spt_now_us() - start;
    if (status != SPT_OK) {
        spt_explain(request->explanation, list->source, &entry->candidate, spt_last_error());
    }
    if (status != SPT_OK && status != SPT_ERROR_INVALID) { /* which is the matrix's fault */
        spt_set_error("%s: %s", entry->candidate.name.text, spt_last_error());
    }
    return status;
}

spt_status spt_shortlist_first(spt_shortlist *list, const spt_request *request, spt_operator **op) {
    *op = NULL;
    while (list->next < list->count) {
        const spt_status status = spt_shortlist_try(list, request, op);
        if (!spt_may_fall_back(request, status)) {
            return status;
        }
    }
    return SPT_OK;
}

void spt_shortlist_close(spt_shortlist *list, const spt_request *request) {
    for (; list->next < list->count; list->next++) {
        spt_explain(request->explanation, list->source, &list->entries[list->next].candidate,
                    "not tried");
    }
}
