/* What a MATRIX argument names. */
#include "datasets/source.h"

#include <ftw.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

static const char matrix[] = "%%MatrixMarket matrix coordinate real general\n1 1 1\n1 1 2\n";

typedef struct fixture {
    char folder[SPT_PATH_BYTES];
    spt_source_list list;
    int warnings;
} fixture;

static int enter_new_folder(void **state) {
    static fixture f;
    const char *base = getenv("TMPDIR");
    f = (fixture){0};
    (void)snprintf(f.folder, sizeof f.folder, "%s/sources-XXXXXX", base != NULL ? base : "/tmp");
    *state = &f;
    return mkdtemp(f.folder) == NULL || chdir(f.folder) != 0 || mkdir("d", S_IRWXU) != 0;
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *place) {
    (void)about, (void)kind, (void)place;
    return remove(path);
}

static int remove_folder(void **state) {
    fixture *f = *state;
    spt_sources_free(&f->list);
    return chdir("/") != 0 || nftw(f->folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS) != 0;
}

static void put(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    assert_true(file != NULL && fputs(text, file) >= 0 && fclose(file) == 0);
}

static void count_warning(void *listener, const char *message) {
    (void)message;
    ((fixture *)listener)->warnings++;
}

static spt_status add(fixture *f, const char *argument) {
    spt_sources_free(&f->list);
    return spt_sources_add(&f->list, argument, (spt_warnings){count_warning, f});
}

/* `expected` has "name=spec " for each source. */
static void assert_names(fixture *f, const char *argument, const char *expected) {
    char found[1024] = "";
    assert_int_equal(add(f, argument), SPT_OK);
    for (int i = 0; i < f->list.count; i++) {
        const size_t used = strlen(found);
        (void)snprintf(found + used, sizeof found - used, "%s=%s ", f->list.sources[i].name,
                       f->list.sources[i].spec);
    }
    assert_string_equal(found, expected);
}

static void assert_refused(fixture *f, const char *argument, const char *cause) {
    assert_int_equal(add(f, argument), SPT_ERROR_INVALID);
    if (strstr(spt_last_error(), cause) == NULL) {
        fail_msg("'%s' lacks '%s'", spt_last_error(), cause);
    }
}

static void a_folder_gives_its_matrices_in_order(void **state) {
    assert_int_equal(mkdir("d/b", S_IRWXU) | mkdir("d/.git", S_IRWXU), 0);
    put("d/c.mtx", matrix);
    put("d/b/inner.mtx", matrix);
    put("d/a.mtx", matrix);
    put("d/README", "Some matrices.\n");
    put("d/.git/hidden.mtx", matrix);
    assert_names(*state, "d", "a=d/a.mtx inner=d/b/inner.mtx c=d/c.mtx ");
    assert_names(*state, "d/b/", "inner=d/b/inner.mtx ");
}

static void links_are_followed_but_not_in_circles(void **state) {
    fixture *f = *state;
    put("a.mtx", matrix);
    assert_int_equal(symlink("../a.mtx", "d/link.mtx") | symlink(".", "d/loop"), 0);
    assert_int_equal(symlink("absent", "d/dangling.mtx") | mkfifo("d/pipe.mtx", S_IRWXU), 0);
    assert_names(f, "d", "link=d/link.mtx ");
    assert_int_equal(f->warnings, 1);
}

static void a_folder_that_two_links_lead_to_is_entered_once(void **state) {
    assert_int_equal(mkdir("e", S_IRWXU) | symlink("../e", "d/a") | symlink("../e", "d/b"), 0);
    put("e/m.mtx", matrix);
    assert_names(*state, "d", "m=d/a/m.mtx ");
}

static void a_list_has_comments_and_paths_relative_to_itself(void **state) {
    put("d/b#2 c.mtx", matrix);
    put("top.mtx", matrix);
    put("d/inner", "../top.mtx");
    put("d/list", "\xEF\xBB\xBF# mine\r\n\r\n  b#2 c.mtx  # why\r\n@inner\n"
                  "gen:rmat,scale=4\ngen:grow,file=../top.mtx,nnz=9\n");
    assert_names(*state, "@d/list",
                 "b#2 c=d/b#2 c.mtx top=d/../top.mtx rmat,scale=4=gen:rmat,scale=4 "
                 "grow,file=top,nnz=9=gen:grow,file=d/../top.mtx,nnz=9 ");
}

static void a_list_may_have_any_line_ends_and_quoted_paths(void **state) {
    put("a #1.mtx", matrix);
    put("'b' c.mtx", matrix);
    put("list", "# mine\r\"a #1.mtx\" # why\r'gen:fem'\r'b' c.mtx\r");
    assert_names(*state, "@list", "a #1=a #1.mtx fem=gen:fem 'b' c='b' c.mtx ");
    assert_names(*state, "list", "a #1=a #1.mtx fem=gen:fem 'b' c='b' c.mtx ");
}

static void a_list_is_recognised_without_its_at_sign(void **state) {
    assert_int_equal(mkdir("@d", S_IRWXU), 0);
    put("@d/a.mtx", matrix);
    put("@d/list.txt", "# mine\na.mtx\n");
    put("@d/edges.txt", "# theirs\n0 1\n");
    assert_names(*state, "./@d/list.txt", "a=./@d/a.mtx ");
    assert_names(*state, "@@d/list.txt", "a=./@d/a.mtx ");
    assert_names(*state, "./@d/edges.txt", "edges=./@d/edges.txt ");
}

static void a_list_may_repeat_another_but_not_include_itself(void **state) {
    put("one", "gen:fem\n");
    put("twice", "@one\n@one\n");
    assert_names(*state, "@twice", "fem=gen:fem fem=gen:fem ");
    put("one", "gen:fem\n@d/../twice\n");
    assert_refused(*state, "@twice", "twice:1: one:2: the list d/../twice includes itself");
}

/* Each of `depth` lists names the next `times` times, and the last a matrix. */
static void put_nested_lists(int depth, int times) {
    for (int level = 0; level < depth; level++) {
        char name[16];
        char text[64];
        (void)snprintf(name, sizeof name, "%d", level);
        (void)snprintf(text, sizeof text, "@%d\n%c%d\n", level + 1, times > 1 ? '@' : '#',
                       level + 1);
        put(name, level + 1 < depth ? text : "gen:fem\n");
    }
}

static void lists_within_lists_have_a_limit(void **state) {
    put_nested_lists(32, 1);
    assert_names(*state, "@0", "fem=gen:fem ");
    put_nested_lists(33, 1);
    assert_refused(*state, "@0", "@0: its lists include others past the limit");
    put_nested_lists(30, 2);
    assert_refused(*state, "@0", "@0: its lists include others past the limit");
}

static void what_names_nothing_is_refused(void **state) {
    put("empty", "# nothing\n");
    put("bad", "@quick\nabsent.mtx\n");
    put("a.mtx", matrix);
    assert_refused(*state, "", "empty word");
    assert_refused(*state, "absent.mtx", "absent.mtx: No such file");
    assert_refused(*state, "d", "d: no matrices in this folder");
    assert_refused(*state, "@empty", "empty: no matrices in this list");
    assert_refused(*state, "@bad", "bad:2: absent.mtx: No such file");
    assert_refused(*state, "@a.mtx", "leave out the @");
    assert_refused(*state, "@d", "d: is a folder, not a file");
    put("wide", "\xFF\xFE"
                "a");
    assert_refused(*state, "@wide", "wide:1: the text is in UTF-16");
    assert_refused(*state, "@huge", "@quick, @large, @standard");
}

static void large_has_the_published_classes_and_sizes(void **state) {
    static const struct {
        const char *name;
        double millions;
    } classes[] = {{"stencil5", 45}, {"stencil27", 56}, {"fem", 50},     {"mesh", 47}, {"road", 30},
                   {"circuit", 28},  {"rmat", 32},      {"uniform", 32}, {"wide", 20}};
    fixture *f = *state;
    assert_int_equal(add(f, "@large"), SPT_OK);
    assert_int_equal(f->list.count, SPT_COUNT(classes));
    for (int i = 0; i < SPT_COUNT(classes); i++) {
        assert_string_equal(f->list.sources[i].name, classes[i].name);
        assert_in_range(f->list.sources[i].weight, classes[i].millions * 0.95e6,
                        classes[i].millions * 1.05e6);
    }
}

static void standard_has_30_different_matrices_of_5_to_100_million_entries(void **state) {
    fixture *f = *state;
    assert_int_equal(add(f, "@standard"), SPT_OK);
    assert_true(f->list.count >= 30);
    for (int i = 0; i < f->list.count; i++) {
        assert_in_range(f->list.sources[i].weight, 5000000, 100000000);
        for (int j = 0; j < i; j++) {
            assert_string_not_equal(f->list.sources[i].name, f->list.sources[j].name);
            assert_string_not_equal(f->list.sources[i].spec, f->list.sources[j].spec);
        }
    }
}

static void training_has_400_matrices_with_60_above_5_million_entries(void **state) {
    fixture *f = *state;
    assert_int_equal(add(f, "@training"), SPT_OK);
    assert_int_equal(f->list.count, 400);
    int large = 0;
    for (int i = 0; i < f->list.count; i++) {
        assert_in_range(f->list.sources[i].weight, 1000, 65000000);
        large += f->list.sources[i].weight > 5000000;
    }
    assert_in_range(large, 58, 62);
}

static uint64_t add_to_hash(uint64_t hash, const char *text) {
    for (; *text != '\0'; text++) {
        hash = spt_mix(hash ^ (unsigned char)*text);
    }
    return spt_mix(hash);
}

/* Published figures name these. A weight stands for the default sizes, which a spec leaves out. */
static void generated_collections_are_as_released(void **state) {
    static const struct {
        const char *name;
        uint64_t hash;
    } released[] = {
        {"@quick", 0x4c8604268fdbb249U},        {"@large", 0xf72beb4e6f5c6f7cU},
        {"@standard", 0x197f11a68437f079U},     {"@training", 0x2d3a30f84c76a6b0U},
        {"@applications", 0xb40cb28a7b43aac0U}, {"@applications-small", 0xe7efd449abc19a2aU},
        {"@graphs", 0x8d80f9e1483cde86U}};
    fixture *f = *state;
    for (int c = 0; c < SPT_COUNT(released); c++) {
        assert_int_equal(add(f, released[c].name), SPT_OK);
        uint64_t hash = 0;
        for (int i = 0; i < f->list.count; i++) {
            const spt_source *source = &f->list.sources[i];
            hash = add_to_hash(hash + (uint64_t)source->weight, source->spec);
            hash = add_to_hash(hash, source->name);
        }
        assert_int_equal(hash, released[c].hash);
    }
}

#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, enter_new_folder, remove_folder)

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_FOLDER(a_folder_gives_its_matrices_in_order),
        IN_FOLDER(links_are_followed_but_not_in_circles),
        IN_FOLDER(a_folder_that_two_links_lead_to_is_entered_once),
        IN_FOLDER(a_list_has_comments_and_paths_relative_to_itself),
        IN_FOLDER(a_list_may_have_any_line_ends_and_quoted_paths),
        IN_FOLDER(a_list_is_recognised_without_its_at_sign),
        IN_FOLDER(a_list_may_repeat_another_but_not_include_itself),
        IN_FOLDER(lists_within_lists_have_a_limit),
        IN_FOLDER(what_names_nothing_is_refused),
        IN_FOLDER(large_has_the_published_classes_and_sizes),
        IN_FOLDER(standard_has_30_different_matrices_of_5_to_100_million_entries),
        IN_FOLDER(training_has_400_matrices_with_60_above_5_million_entries),
        IN_FOLDER(generated_collections_are_as_released),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
