#include "datasets/read/members.h"

#include <stdlib.h>
#include <string.h>

#include "datasets/read/formats.h"
#include "datasets/read/names.h"

/* An archive with more matrices than this is a collection, whatever their names. */
enum { MOST_CANDIDATES = 64 };

#define SEVERAL_MATRICES                                                                           \
    "%s: holds more than one matrix (%s is the second); unpack it and name the folder"

typedef struct candidate {
    char *name;
    int64_t position;
    bool is_edge_list; /* any two columns of integers pass for one */
} candidate;

typedef struct listing {
    candidate candidates[MOST_CANDIDATES];
    int count;
} listing;

bool spt_is_npz_member(const char *member) {
    const char *dot = strrchr(member, '.');
    return dot != NULL && strcmp(dot, ".npy") == 0 && strchr(member, '/') == NULL;
}

static bool is_candidate(const spt_input *input, const char *member) {
    return spt_is_named_as_matrix(member) || spt_recognise(input->window, SPT_SURE_FIT) != NULL;
}

/* Lists an archive's matrices. Stops with *member set if it meets one that needs no choosing. */
static spt_status list_members(spt_input *input, const char *path, listing *list,
                               const char **member) {
    for (int64_t position = 0; list->count < MOST_CANDIDATES; position++) {
        SPT_TRY(spt_input_next_member(input, path, member));
        if (*member == NULL || (*member)[0] == '\0' ||
            (position == 0 && spt_is_npz_member(*member))) {
            return SPT_OK;
        }
        if (is_candidate(input, *member)) {
            if (list->count == 0 && spt_is_named_as_principal(*member)) {
                return SPT_OK;
            }
            const bool is_edge_list = spt_recognise(input->window, SPT_SURE_FIT) == &spt_edge_list;
            list->candidates[list->count] = (candidate){strdup(*member), position, is_edge_list};
            if (list->candidates[list->count++].name == NULL) {
                return SPT_OUT_OF_MEMORY(input);
            }
        }
    }
    *member = NULL;
    return SPT_OK;
}

static bool gives_way(const listing *list, const candidate *c) {
    for (const candidate *other = list->candidates; other < list->candidates + list->count;
         other++) {
        if (spt_is_companion_of(c->name, other->name) ||
            (c->is_edge_list && !other->is_edge_list)) {
            return true;
        }
    }
    return false;
}

static spt_status choose(const listing *list, const char *path, int64_t *position) {
    const candidate *chosen = NULL;
    for (const candidate *c = list->candidates; c < list->candidates + list->count; c++) {
        if (!gives_way(list, c)) {
            SPT_CHECK(chosen == NULL, SPT_ERROR_INVALID, SEVERAL_MATRICES, path,
                      spt_excerpt_of(spt_text_of(c->name)).text);
            chosen = c;
        }
    }
    SPT_CHECK(chosen != NULL, SPT_ERROR_INVALID, "%s: is empty, or an archive with no matrix in it",
              path);
    *position = chosen->position;
    return SPT_OK;
}

spt_status spt_open_matrix(spt_input *input, const char *path, spt_warnings warnings,
                           const char **member) {
    SPT_TRY(spt_input_open(input, path, warnings));
    listing list = {0};
    int64_t position = -1;
    spt_status status = list_members(input, path, &list, member);
    if (status == SPT_OK && *member == NULL) {
        status = choose(&list, path, &position);
    }
    for (int i = 0; i < list.count; i++) {
        free(list.candidates[i].name);
    }
    if (position < 0) {
        return status;
    }
    SPT_CHECK(spt_unpacker_can_reopen(input->unpacker), SPT_ERROR_INVALID,
              "%s: this archive has to be read twice, which a pipe cannot be; save it to a file",
              path);
    spt_input_close(input);
    SPT_TRY(spt_input_open(input, path, warnings));
    for (; position >= 0; position--) {
        SPT_TRY(spt_input_next_member(input, path, member));
        SPT_CHECK(*member != NULL, SPT_ERROR_INVALID, "%s: changed while it was read", path);
    }
    return SPT_OK;
}

/* Name/Name.mtx is read as soon as it is met, so a second such matrix shows only afterwards. */
spt_status spt_finish_members(spt_input *input, const char *path) {
    SPT_TRY(spt_unpacker_drain(input->unpacker));
    for (const char *member = ""; member != NULL;) {
        SPT_TRY(spt_input_next_member(input, path, &member));
        SPT_CHECK(
            member == NULL || !spt_is_named_as_principal(member) || !is_candidate(input, member),
            SPT_ERROR_INVALID, SEVERAL_MATRICES, path, spt_excerpt_of(spt_text_of(member)).text);
    }
    return SPT_OK;
}

spt_status spt_holds_matrix(const char *path, bool *holds) {
    spt_input input;
    spt_status status = spt_input_open(&input, path, (spt_warnings){0});
    *holds = false;
    for (const char *member = ""; status == SPT_OK && member != NULL && !*holds;) {
        status = spt_input_next_member(&input, path, &member);
        *holds = status == SPT_OK && member != NULL &&
                 (is_candidate(&input, member) || strcmp(member, "format.npy") == 0);
    }
    spt_input_close(&input);
    return status;
}
