#include "datasets/list_file.h"

#include "datasets/collections.h"
#include "datasets/fetch.h"
#include "datasets/generate.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { LINE_BYTES = 2 * SPT_PATH_BYTES, ARGUMENT_BYTES = LINE_BYTES + SPT_PATH_BYTES };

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

/* Where the path in `argument` begins, or -1 if it holds none. */
static int path_within(const char *argument) {
    if (spt_begins_with(argument, SPT_GENERATOR_PREFIX)) {
        spt_recipe recipe;
        return spt_recipe_parse(argument, &recipe) == SPT_OK && recipe.file[0] ? recipe.file_at
                                                                               : -1;
    }
    if (argument[0] == '@') {
        return spt_collection_find(argument) == NULL ? 1 : -1;
    }
    return spt_begins_with(argument, SPT_SUITESPARSE_PREFIX) ? -1 : 0;
}

static bool has_prefix(const char *argument) {
    return argument[0] == '@' || spt_begins_with(argument, SPT_GENERATOR_PREFIX) ||
           spt_begins_with(argument, SPT_SUITESPARSE_PREFIX);
}

static void resolve(const char *list, const char *line, char argument[ARGUMENT_BYTES]) {
    const int at = path_within(line);
    const int folder = at < 0 || line[at] == '/' ? 0 : (int)(basename(list) - list);
    const int lead = (int)spt_max(at, 0);
    /* The folder's own name could read as a prefix. */
    const char *guard = folder > 0 && at == 0 && has_prefix(list) ? "./" : "";
    (void)snprintf(argument, ARGUMENT_BYTES, "%.*s%s%.*s%s", lead, line, guard, folder, list,
                   line + lead);
}

typedef struct list_file {
    const char *path;
    FILE *file;
    int line_number;
    char argument[ARGUMENT_BYTES]; /* the latest; empty at the end */
} list_file;

static spt_status advance(list_file *list) {
    char line[LINE_BYTES];
    list->argument[0] = '\0';
    while (list->argument[0] == '\0' && !feof(list->file) &&
           fgets(line, sizeof line, list->file) != NULL) {
        list->line_number++;
        SPT_CHECK(strchr(line, '\n') != NULL || feof(list->file), SPT_ERROR_INVALID,
                  "%s:%d: not a line of text; a list has one MATRIX a line", list->path,
                  list->line_number);
        SPT_CHECK(!spt_begins_with(line, "%%"), SPT_ERROR_INVALID,
                  "%s is a matrix, not a list; leave out the @", list->path);
        const char *text = trimmed(line);
        if (text[0] != '\0') {
            resolve(list->path, text, list->argument);
        }
    }
    SPT_CHECK(!ferror(list->file), SPT_ERROR_INVALID, "%s: %s", list->path, strerror(errno));
    return SPT_OK;
}

static spt_status visit_lines(list_file *list, spt_list_visitor *visit, void *context) {
    SPT_TRY(advance(list));
    SPT_CHECK(list->argument[0] != '\0', SPT_ERROR_INVALID, "%s: no matrices in this list",
              list->path);
    while (list->argument[0] != '\0') {
        const spt_status status = visit(context, list->argument);
        SPT_CHECK(status == SPT_OK, status, "%s:%d: %s", list->path, list->line_number,
                  spt_last_error());
        SPT_TRY(advance(list));
    }
    return SPT_OK;
}

spt_status spt_list_file_read(const char *path, spt_list_visitor *visit, void *context) {
    list_file list = {.path = path, .file = fopen(path, "re")};
    SPT_CHECK(list.file != NULL, SPT_ERROR_INVALID, "%s: %s", path, strerror(errno));
    const spt_status status = visit_lines(&list, visit, context);
    (void)fclose(list.file);
    return status;
}

bool spt_looks_like_list(const char *path) {
    list_file list = {.path = path, .file = fopen(path, "re")};
    if (list.file == NULL) {
        return false;
    }
    const bool names_some =
        advance(&list) == SPT_OK && (has_prefix(list.argument) || access(list.argument, F_OK) == 0);
    (void)fclose(list.file);
    return names_some && !spt_looks_like_matrix(path);
}
