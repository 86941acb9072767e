/* SNAP's edge lists: `#` comments, then "from to" on each line, with nodes numbered from 0. */
#include "datasets/read/entry_lines.h"
#include "datasets/read/formats.h"

/* What the comments before the first edge say. */
typedef struct preamble {
    bool commented;
    bool names_nodes;
    bool undirected;
    int64_t nodes; /* or -1 */
    int64_t edges; /* or -1 */
} preamble;

static void find_count(spt_text line, const char *label, int64_t *count) {
    int64_t number = 0;
    if (spt_take_through(&line, label) && spt_take_integer(&line, &number)) {
        *count = number;
    }
}

static bool mentions(spt_text line, const char *word) { return spt_take_through(&line, word); }

/* Notes a blank line or a comment. False for any other line. */
static bool note_comment(spt_text line, preamble *notes) {
    const char first = spt_next_byte(&line);
    if (first == '#') {
        notes->commented = true;
        notes->names_nodes = notes->names_nodes || mentions(line, "node");
        notes->undirected = notes->undirected || mentions(line, "undirected");
        find_count(line, "nodes:", &notes->nodes);
        find_count(line, "edges:", &notes->edges);
    }
    return first == '#' || first == '\n';
}

/* Two columns are an edge list. Three are one only under a header, since otherwise the first
 * line may be a size line. */
static spt_fit fit(spt_text head) {
    preamble notes = {0};
    while (head.at < head.end) {
        spt_text line = spt_take_line(&head);
        if (note_comment(line, &notes)) {
            continue;
        }
        const int words = spt_count_words(line);
        int64_t node = 0;
        for (int i = 0; i < 2; i++) {
            if (!spt_take_integer(&line, &node)) {
                return notes.names_nodes && notes.edges > 0 ? SPT_SURE_FIT : SPT_NO_FIT;
            }
        }
        if (words == 2 || notes.names_nodes) {
            return SPT_SURE_FIT;
        }
        return notes.commented ? SPT_LOOSE_FIT : SPT_NO_FIT;
    }
    return notes.edges > 0 ? SPT_SURE_FIT : SPT_NO_FIT;
}

/* Stops before the first edge, and gives its number of columns. */
static spt_status read_preamble(spt_input *input, preamble *notes, int *columns) {
    for (;;) {
        SPT_TRY(spt_input_look_ahead(input, SPT_HEAD_BYTES));
        SPT_EXPECT(!spt_input_is_over(input), input, input->line,
                   "the file ends before its first edge; it may be cut short");
        spt_text rest = input->window;
        spt_text line = spt_take_line(&rest);
        if (!note_comment(line, notes)) {
            *columns = spt_count_words(line);
            return SPT_OK;
        }
        SPT_TRY(spt_input_take_line(input, &line));
    }
}

static void warn_of_header(const spt_input *input, const preamble *notes,
                           const spt_entries *entries) {
    int64_t upward = 0;
    int64_t downward = 0;
    for (int64_t e = 0; e < entries->count; e++) {
        upward += entries->row[e] < entries->col[e];
        downward += entries->row[e] > entries->col[e];
    }
    if (notes->undirected && upward != downward) {
        spt_input_warn(input, 0,
                       "the graph is called undirected, but edges are read as listed, "
                       "so the matrix is not symmetric");
    }
    const bool each_listed_twice = upward == downward && notes->edges == entries->count - upward;
    if (notes->edges >= 0 && notes->edges != entries->count && !each_listed_twice) {
        spt_input_warn(input, 0, "%lld edges declared, %lld found; the file may be cut short",
                       (long long)notes->edges, (long long)entries->count);
    }
    if (notes->nodes > entries->rows) {
        spt_input_warn(input, 0,
                       "%lld nodes declared, but the largest id is %lld, which sets the size",
                       (long long)notes->nodes, (long long)entries->rows - 1);
    }
}

static spt_status read_edge_list(spt_input *input, spt_entries *entries) {
    preamble notes = {.nodes = -1, .edges = -1};
    int columns = 0;
    SPT_TRY(read_preamble(input, &notes, &columns));
    if (columns == 3) {
        entries->parts = 1;
        spt_input_warn(input, input->line + 1,
                       "read as an edge list whose third column is the value");
    }
    SPT_TRY(spt_read_edges(input, false, entries));
    warn_of_header(input, &notes, entries);
    return SPT_OK;
}

const spt_file_format spt_edge_list = {fit, read_edge_list};
