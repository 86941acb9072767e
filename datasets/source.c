#include "datasets/source.h"

#include "datasets/collections.h"
#include "datasets/fetch/index.h"
#include "datasets/file_name.h"
#include "datasets/generate.h"
#include "datasets/span.h"

#include <ctype.h>
#include <errno.h>
#include <fts.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    PLAIN_BYTES = 20, /* that an entry takes in a typical file, to guess its weight */
    PACKED_BYTES = 4
};

/* A list file that is being read, and through `outer` those that led to it. */
typedef struct open_list {
    const struct open_list *outer;
    const char *path;
    dev_t device;
    ino_t inode;
} open_list;

typedef struct search {
    spt_source_list *list;
    spt_warnings warnings;
    const open_list *within; /* NULL on the command line */
} search;

static spt_status add_argument(search s, const char *argument);

/* A new string, or NULL without memory. */
SPT_PRINTF(1, 2) static char *printed(const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return length >= 0 ? text : NULL;
}

static void free_source(spt_source *source) {
    free(source->spec);
    free(source->name);
    free(source->group);
    free(source->kind);
}

/* Takes over the strings of `source`, even if it fails. */
static spt_status append(spt_source_list *list, spt_source source) {
    spt_source *sources = NULL;
    if (source.spec != NULL && source.name != NULL) {
        sources = realloc(list->sources, sizeof source << spt_ceil_log2(list->count + 1));
    }
    if (sources == NULL) {
        free_source(&source);
        return SPT_FAIL(SPT_ERROR_MEMORY, "out of host memory for the list of matrices");
    }
    sources[list->count++] = source;
    list->sources = sources;
    return SPT_OK;
}

static spt_status add_file(spt_source_list *list, const char *path, int64_t bytes) {
    const spt_span name = spt_name_of_file(path);
    const int bytes_each = spt_is_named_as_packed(path) ? PACKED_BYTES : PLAIN_BYTES;
    return append(list, (spt_source){.spec = strdup(path),
                                     .name = strndup(name.text, (size_t)name.length),
                                     .weight = 1 + bytes / bytes_each});
}

static int by_name(const FTSENT **a, const FTSENT **b) {
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static spt_status visit(search s, FTS *walk, FTSENT *entry) {
    const int kind = entry->fts_info;
    if (entry->fts_level > FTS_ROOTLEVEL && entry->fts_name[0] == '.') {
        (void)fts_set(walk, entry, FTS_SKIP);
    } else if (kind == FTS_F && spt_looks_like_matrix(entry->fts_path)) {
        return add_file(s.list, entry->fts_path, entry->fts_statp->st_size);
    } else if (kind == FTS_DNR || kind == FTS_ERR || kind == FTS_NS || kind == FTS_SLNONE) {
        spt_warn(s.warnings, "%s: passed over: %s", entry->fts_path,
                 kind == FTS_SLNONE ? "the link leads nowhere" : strerror(entry->fts_errno));
    }
    return SPT_OK;
}

/* Follows links; fts does not enter a folder that it is already in. */
static spt_status add_folder(search s, const char *path) {
    char *const roots[] = {(char *)path, NULL};
    FTS *walk = fts_open(roots, FTS_LOGICAL | FTS_NOCHDIR, by_name);
    SPT_CHECK(walk != NULL, SPT_ERROR_INVALID, "%s: %s", path, strerror(errno));
    const int before = s.list->count;
    spt_status status = SPT_OK;
    for (FTSENT *entry = fts_read(walk); entry != NULL && status == SPT_OK;
         entry = fts_read(walk)) {
        status = visit(s, walk, entry);
    }
    (void)fts_close(walk);
    SPT_TRY(status);
    SPT_CHECK(s.list->count > before, SPT_ERROR_INVALID, "%s: no matrices in this folder", path);
    return SPT_OK;
}

static spt_status add_path(search s, const char *path) {
    struct stat about;
    SPT_CHECK(stat(path, &about) == 0, SPT_ERROR_INVALID, "%s: %s", path, strerror(errno));
    return S_ISDIR(about.st_mode) ? add_folder(s, path) : add_file(s.list, path, about.st_size);
}

/* Puts `context` before the message of a failure. */
static spt_status concerning(const char *context, spt_status status) {
    return status == SPT_OK ? SPT_OK : SPT_FAIL(status, "%s: %s", context, spt_last_error());
}

static spt_status add_generator(spt_source_list *list, const char *description) {
    spt_recipe recipe;
    SPT_TRY(concerning(description, spt_recipe_parse(description, &recipe)));
    const char *name = description + strlen(SPT_GENERATOR_PREFIX);
    spt_source source = {.weight = 1 + (int64_t)recipe.extent.entries};
    if (recipe.file[0] != '\0') {
        struct stat about;
        SPT_CHECK(stat(recipe.file, &about) == 0, SPT_ERROR_INVALID, "%s: %s", recipe.file,
                  strerror(errno));
        const char *file = description + recipe.file_at;
        const spt_span original = spt_name_of_file(recipe.file);
        source.name = printed("%.*s%.*s%s", (int)(file - name), name, original.length,
                              original.text, file + strlen(recipe.file));
    } else {
        source.name = strdup(name);
    }
    source.spec = strdup(description);
    return append(list, source);
}

static spt_status add_listing(void *list, const spt_listing *listing) {
    spt_source source = {.name = strdup(listing->name),
                         .weight = (int64_t)listing->entries,
                         .group = strdup(listing->group),
                         .kind = strdup(listing->kind)};
    if (source.group != NULL && source.kind != NULL) {
        source.spec = printed(SPT_SUITESPARSE_PREFIX "%s/%s", listing->group, listing->name);
    }
    return append(list, source);
}

static const spt_collection *find_collection(const char *name) {
    for (const spt_collection *collection = spt_collections; collection->name; collection++) {
        if (strcmp(collection->name, name) == 0) {
            return collection;
        }
    }
    return NULL;
}

static spt_status add_collection(search s, const spt_collection *collection) {
    for (const spt_member *member = collection->members; member->argument != NULL; member++) {
        SPT_TRY(add_argument(s, member->argument));
        if (member->name != NULL) {
            spt_source *source = &s.list->sources[s.list->count - 1];
            char *name = strdup(member->name);
            SPT_CHECK(name != NULL, SPT_ERROR_MEMORY, "out of host memory for a name");
            free(source->name);
            source->name = name;
        }
    }
    return SPT_OK;
}

/* Where the path in `argument` begins, or -1 if it holds none. */
static int path_within(const char *argument) {
    if (spt_begins_with(argument, SPT_GENERATOR_PREFIX)) {
        spt_recipe recipe;
        return spt_recipe_parse(argument, &recipe) == SPT_OK && recipe.file[0] ? recipe.file_at
                                                                               : -1;
    }
    if (argument[0] == '@') {
        return find_collection(argument) == NULL ? 1 : -1;
    }
    return spt_begins_with(argument, SPT_SUITESPARSE_PREFIX) ? -1 : 0;
}

/* A line of a list, whose path, if it is relative, starts from the list's folder. */
static spt_status add_listed(search s, const char *line) {
    const int at = path_within(line);
    if (at < 0 || line[at] == '/') {
        return add_argument(s, line);
    }
    const char *list = s.within->path;
    char *moved = printed("%.*s%.*s%s", at, line, (int)(basename(list) - list), list, line + at);
    SPT_CHECK(moved != NULL, SPT_ERROR_MEMORY, "out of host memory for a path");
    const spt_status status = at == 0 ? add_path(s, moved) : add_argument(s, moved);
    free(moved);
    return status;
}

/* Without a byte order mark, a comment, or the spaces around what is left. */
static char *trimmed(char *line) {
    static const char mark[] = "\xEF\xBB\xBF";
    line += spt_begins_with(line, mark) ? strlen(mark) : 0;
    line += strspn(line, " \t");
    char *end = line;
    while (*end != '\0' && !(*end == '#' && (end == line || isblank((unsigned char)end[-1])))) {
        end++;
    }
    while (end > line && isspace((unsigned char)end[-1])) {
        end--;
    }
    *end = '\0';
    return line;
}

static spt_status add_lines(search s, FILE *file) {
    const char *path = s.within->path;
    const int before = s.list->count;
    char line[2 * SPT_PATH_BYTES];
    for (int number = 1; fgets(line, sizeof line, file) != NULL; number++) {
        SPT_CHECK(strchr(line, '\n') != NULL || feof(file), SPT_ERROR_INVALID,
                  "%s:%d: not a line of text; a list has one MATRIX a line", path, number);
        SPT_CHECK(!spt_begins_with(line, "%%"), SPT_ERROR_INVALID,
                  "%s is a matrix, not a list; leave out the @", path);
        const char *argument = trimmed(line);
        const spt_status status = argument[0] != '\0' ? add_listed(s, argument) : SPT_OK;
        SPT_CHECK(status == SPT_OK, status, "%s:%d: %s", path, number, spt_last_error());
    }
    SPT_CHECK(!ferror(file), SPT_ERROR_INVALID, "%s: %s", path, strerror(errno));
    SPT_CHECK(s.list->count > before, SPT_ERROR_INVALID, "%s: no matrices in this list", path);
    return SPT_OK;
}

static spt_status unknown_collection(const char *path) {
    const char *cause = strerror(errno);
    spt_names known = {0};
    for (const spt_collection *collection = spt_collections; collection->name; collection++) {
        spt_names_add(&known, collection->name);
    }
    return SPT_FAIL(SPT_ERROR_INVALID, "@%s is neither a collection (%s) nor a list file (%s)",
                    path, known.text, cause);
}

static spt_status add_list_file(search s, const char *path) {
    struct stat about;
    if (stat(path, &about) != 0) {
        return unknown_collection(path);
    }
    for (const open_list *outer = s.within; outer != NULL; outer = outer->outer) {
        SPT_CHECK(outer->device != about.st_dev || outer->inode != about.st_ino, SPT_ERROR_INVALID,
                  "the list %s includes itself", path);
    }
    FILE *file = fopen(path, "re");
    SPT_CHECK(file != NULL, SPT_ERROR_INVALID, "%s: %s", path, strerror(errno));
    const open_list list = {s.within, path, about.st_dev, about.st_ino};
    s.within = &list;
    const spt_status status = add_lines(s, file);
    (void)fclose(file);
    return status;
}

static spt_status add_argument(search s, const char *argument) {
    SPT_CHECK(argument[0] != '\0', SPT_ERROR_INVALID, "an empty word names no matrix");
    if (spt_begins_with(argument, SPT_GENERATOR_PREFIX)) {
        return add_generator(s.list, argument);
    }
    if (spt_begins_with(argument, SPT_SUITESPARSE_PREFIX)) {
        const spt_index_visitor visitor = {add_listing, s.list};
        return concerning(argument, spt_index_select(argument, s.warnings, visitor));
    }
    if (argument[0] == '@') {
        const spt_collection *collection = find_collection(argument);
        return collection != NULL ? add_collection(s, collection) : add_list_file(s, argument + 1);
    }
    return add_path(s, argument);
}

spt_status spt_sources_add(spt_source_list *list, const char *argument, spt_warnings warnings) {
    return add_argument((search){.list = list, .warnings = warnings}, argument);
}

void spt_sources_free(spt_source_list *list) {
    for (int i = 0; i < list->count; i++) {
        free_source(&list->sources[i]);
    }
    free(list->sources);
    *list = (spt_source_list){0};
}

static spt_status load_generated(const char *description, spt_warnings warnings,
                                 spt_matrix *matrix) {
    spt_recipe recipe;
    spt_matrix original = {0};
    SPT_TRY(concerning(description, spt_recipe_parse(description, &recipe)));
    if (recipe.file[0] != '\0') {
        SPT_TRY(spt_read_matrix(recipe.file, warnings, &original));
        recipe.original = &original;
    }
    const spt_status status = spt_generate(&recipe, matrix);
    spt_matrix_free(&original);
    return concerning(description, status);
}

static spt_status load_fetched(const char *id, spt_warnings warnings, spt_matrix *matrix) {
    char path[SPT_PATH_BYTES];
    int64_t bytes = -1;
    SPT_TRY(spt_fetch_locate(id, path, &bytes));
    if (bytes < 0) {
        spt_warn(warnings, "%s is not in the cache; downloading it", id);
        SPT_TRY(spt_fetch_archive(id, warnings, (spt_fetch_progress){0}));
    }
    return spt_read_matrix(path, warnings, matrix);
}

spt_status spt_source_load(const spt_source *source, spt_warnings warnings, spt_matrix *matrix) {
    *matrix = (spt_matrix){0};
    if (spt_begins_with(source->spec, SPT_GENERATOR_PREFIX)) {
        return load_generated(source->spec, warnings, matrix);
    }
    const char *id = spt_source_id(source);
    return id != NULL ? load_fetched(id, warnings, matrix)
                      : spt_read_matrix(source->spec, warnings, matrix);
}
