/* An edge list as a spreadsheet saves it: two columns of nodes, perhaps under a line of headings,
 * parted by commas, semicolons or tabs. */
#include "datasets/read/entry_lines.h"
#include "datasets/read/formats.h"

static bool is_padding(char c) { return c == '"' || c == ' ' || c == '\r'; }

/* The next cell, without quotes or spaces around it. */
static spt_text take_cell(spt_text *line) {
    spt_text cell = {line->at, line->at};
    while (cell.end < line->end && *cell.end != '\t' && !spt_parts_cells(*cell.end)) {
        cell.end++;
    }
    line->at = cell.end + (cell.end < line->end);
    while (cell.at < cell.end && is_padding(*cell.at)) {
        cell.at++;
    }
    while (cell.at < cell.end && is_padding(cell.end[-1])) {
        cell.end--;
    }
    return cell;
}

/* Whether the line has two cells that pass the test, and then only empty ones. */
static bool is_pair_of(spt_text line, bool (*passes)(spt_text cell)) {
    bool is_pair = true;
    for (int at = 0; is_pair && (at < 2 || line.at < line.end); at++) {
        const spt_text cell = take_cell(&line);
        is_pair = cell.at < cell.end ? at < 2 && passes(cell) : at >= 2;
    }
    return is_pair;
}

static bool is_node(spt_text cell) {
    int64_t node = 0;
    return spt_word_to_integer(cell, &node);
}

static bool is_heading(spt_text cell) {
    return spt_lower(*cell.at) >= 'a' && spt_lower(*cell.at) <= 'z';
}

static bool names_targets(spt_text heading) {
    static const char *const names[] = {"to", "target", "dst", "dest", "destination"};
    for (int at = 0; at < SPT_COUNT(names); at++) {
        if (spt_text_is(heading, names[at])) {
            return true;
        }
    }
    return false;
}

/* Never sure, since many other tables have two such columns. Under headings any edge will do, so
 * that a bad first one is refused with its line. */
static spt_fit fit(spt_text head) {
    bool has_headings = false;
    while (head.at < head.end) {
        spt_text line = spt_take_line(&head);
        if (is_pair_of(line, is_node)) {
            return SPT_LOOSE_FIT;
        }
        has_headings = has_headings || is_pair_of(line, is_heading);
        if (!has_headings && !spt_line_is_over(&line)) {
            break;
        }
    }
    return SPT_NO_FIT;
}

/* Stops after the headings, or before the first edge. */
static spt_status read_headings(spt_input *input, bool *targets_first) {
    for (;;) {
        SPT_TRY(spt_input_look_ahead(input, SPT_HEAD_BYTES));
        spt_text rest = input->window;
        if (spt_input_is_over(input) || is_pair_of(spt_take_line(&rest), is_node)) {
            return SPT_OK;
        }
        spt_text line;
        SPT_TRY(spt_input_take_line(input, &line));
        if (is_pair_of(line, is_heading)) {
            *targets_first = names_targets(take_cell(&line));
            return SPT_OK;
        }
    }
}

static spt_status read_edge_table(spt_input *input, spt_entries *entries) {
    bool targets_first = false;
    SPT_TRY(read_headings(input, &targets_first));
    SPT_TRY(spt_read_edges(input, true, entries));
    if (targets_first) {
        int32_t *targets = entries->row;
        entries->row = entries->col;
        entries->col = targets;
    }
    return SPT_OK;
}

const spt_file_format spt_edge_table = {fit, read_edge_table};
