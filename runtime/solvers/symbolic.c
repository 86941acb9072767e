#include "runtime/solvers/symbolic.h"

#include <stdlib.h>

#include "kernels/common/pattern.h"
#include "runtime/solvers/host_pattern.h"

typedef struct levelled {
    int32_t level;
    int32_t col;
} levelled;

/* A pattern that is made row by row. */
typedef struct growth {
    spt_workspace *memory;
    spt_matrix *made;
    levelled *entries; /* in ILU(k), those above the diagonal are then sorted by level */
    int64_t room;
    int64_t limit;
    /* The row in hand: its columns, and for every column 1 + its level there, or 0. */
    int32_t *columns;
    int32_t count;
    int32_t *marks;
} growth;

static spt_status begin(spt_workspace *memory, const spt_matrix *a, spt_matrix *made, growth *g) {
    *made = (spt_matrix){.rows = a->rows, .cols = a->cols, .type = a->type};
    *g = (growth){
        .memory = memory,
        .made = made,
        .limit = spt_min((int64_t)a->nnz * SPT_MAX_FILL_MULTIPLE + SPT_FREE_FILL, SPT_MAX_SIZE)};
    SPT_TRY(spt_take_counters(memory, &made->row_ptr, a->rows + 1));
    SPT_TRY(spt_take_counters(memory, &g->marks, a->rows));
    return SPT_TAKE(memory, SPT_SCRATCH, g->columns, a->rows);
}

/* Gives whether the column is new to the row. */
static bool mark(growth *g, int32_t col, int32_t level) {
    const bool is_new = g->marks[col] == 0;
    if (is_new) {
        g->columns[g->count++] = col;
    }
    g->marks[col] = is_new || level < g->marks[col] ? level + 1 : g->marks[col];
    return is_new;
}

/* Gives *array, with elements of this size, the room that `g` has now. */
static spt_status resize(const growth *g, void **array, int64_t bytes) {
    void *other = NULL;
    SPT_TRY(spt_take_bytes(g->memory, SPT_SCRATCH, (void *)&other, g->room * bytes));
    SPT_TRY(spt_device_copy(g->memory->device, other, *array, g->made->nnz * bytes));
    spt_give_back(g->memory, *array);
    *array = other;
    return SPT_OK;
}

static spt_status resize_columns(const growth *g) {
    void *columns = g->made->col_idx;
    SPT_TRY(resize(g, &columns, sizeof(int32_t)));
    g->made->col_idx = columns;
    return SPT_OK;
}

static int ascending(const void *a, const void *b) {
    return (*(const int32_t *)a > *(const int32_t *)b) -
           (*(const int32_t *)a < *(const int32_t *)b);
}

static spt_status end_row(growth *g, int32_t row) {
    spt_matrix *made = g->made;
    const int64_t needed = (int64_t)made->nnz + g->count;
    SPT_CHECK(needed <= g->limit, SPT_ERROR_DECLINED,
              "the fill passes the limit of %lld entries; ask for less", (long long)g->limit);
    if (needed > g->room) {
        g->room = spt_min(2 * needed, g->limit);
        void *entries = g->entries;
        SPT_TRY(resize_columns(g));
        SPT_TRY(resize(g, &entries, sizeof(levelled)));
        g->entries = entries;
    }
    qsort(g->columns, (size_t)g->count, sizeof *g->columns, ascending);
    for (int32_t at = 0; at < g->count; at++) {
        const int32_t col = g->columns[at];
        g->entries[made->nnz] = (levelled){g->marks[col] - 1, col};
        made->col_idx[made->nnz++] = col;
        g->marks[col] = 0;
    }
    made->row_ptr[row + 1] = made->nnz;
    g->count = 0;
    return SPT_OK;
}

/* Leaves no spare room, since the pattern may be kept. */
static spt_status end(growth *g) {
    spt_give_back(g->memory, g->entries);
    spt_give_back(g->memory, g->columns);
    spt_give_back(g->memory, g->marks);
    g->room = g->made->nnz;
    return resize_columns(g);
}

/* A binary heap, with the least first. */
typedef struct heap {
    int32_t *keys;
    int64_t count;
} heap;

static void push(heap *h, int32_t key) {
    int64_t at = h->count++;
    for (; at > 0 && h->keys[(at - 1) / 2] > key; at = (at - 1) / 2) {
        h->keys[at] = h->keys[(at - 1) / 2];
    }
    h->keys[at] = key;
}

static int32_t pop(heap *h) {
    const int32_t least = h->keys[0];
    const int32_t moved = h->keys[--h->count];
    int64_t at = 0;
    for (int64_t child = 1; child < h->count; at = child, child = 2 * at + 1) {
        child += child + 1 < h->count && h->keys[child + 1] < h->keys[child];
        if (h->keys[child] >= moved) {
            break;
        }
        h->keys[at] = h->keys[child];
    }
    h->keys[at] = moved;
    return least;
}

static int32_t first_above_diagonal(const spt_matrix *a, int32_t row) {
    return spt_lower_bound(a->col_idx, a->row_ptr[row], a->row_ptr[row + 1], row + 1);
}

static int by_level(const void *a, const void *b) {
    return ((const levelled *)a)->level - ((const levelled *)b)->level;
}

/* It stops at a pivot row's first entry of too high a level, so a long row that adds no fill costs
 * nothing. */
static void fill_row(growth *g, heap *pivots, const spt_matrix *a, int32_t row, int max_level) {
    const spt_matrix *made = g->made;
    for (int32_t e = a->row_ptr[row]; e < a->row_ptr[row + 1]; e++) {
        if (mark(g, a->col_idx[e], 0) && a->col_idx[e] < row) {
            push(pivots, a->col_idx[e]);
        }
    }
    while (pivots->count > 0) {
        const int32_t k = pop(pivots);
        const int64_t least_level = g->marks[k];
        for (int32_t e = first_above_diagonal(made, k);
             e < made->row_ptr[k + 1] && least_level + g->entries[e].level <= max_level; e++) {
            const levelled upper = g->entries[e];
            if (mark(g, upper.col, (int32_t)least_level + upper.level) && upper.col < row) {
                push(pivots, upper.col);
            }
        }
    }
}

static spt_status fill(spt_workspace *memory, const spt_matrix *a, int max_level,
                       spt_matrix *filled) {
    growth g;
    heap pivots = {NULL, 0};
    SPT_TRY(begin(memory, a, filled, &g));
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, pivots.keys, a->rows));
    for (int32_t row = 0; row < a->rows; row++) {
        fill_row(&g, &pivots, a, row, max_level);
        SPT_TRY(end_row(&g, row));
        const int32_t first = first_above_diagonal(filled, row);
        qsort(g.entries + first, (size_t)(filled->nnz - first), sizeof *g.entries, by_level);
    }
    spt_give_back(memory, pivots.keys);
    return end(&g);
}

/* A search in breadth from each row, in which a level is a distance. */
static spt_status raise_to(spt_workspace *memory, const spt_matrix *a, int power,
                           spt_matrix *raised) {
    growth g;
    SPT_TRY(begin(memory, a, raised, &g));
    for (int32_t row = 0; row < a->rows; row++) {
        (void)mark(&g, row, 0);
        for (int32_t at = 0; at < g.count && g.marks[g.columns[at]] <= power; at++) {
            const int32_t from = g.columns[at];
            for (int32_t e = a->row_ptr[from]; e < a->row_ptr[from + 1]; e++) {
                (void)mark(&g, a->col_idx[e], g.marks[from]);
            }
        }
        SPT_TRY(end_row(&g, row));
    }
    return end(&g);
}

static void drop_upper_triangle(spt_matrix *a) {
    a->nnz = 0;
    for (int32_t row = 0, e = 0; row < a->rows; row++) {
        for (; e < a->row_ptr[row + 1]; e++) {
            a->col_idx[a->nnz] = a->col_idx[e];
            a->nnz += a->col_idx[e] <= row;
        }
        a->row_ptr[row + 1] = a->nnz;
    }
}

static spt_status colour_rows(spt_workspace *memory, const spt_matrix *a, int32_t *new_of_old,
                              int32_t *old_of_new) {
    int32_t *colour = new_of_old;
    int32_t *taken_for = NULL; /* for each colour, 1 + the last row with a neighbour that has it */
    int32_t *next = NULL;
    SPT_TRY(spt_take_counters(memory, &taken_for, a->rows));
    SPT_TRY(spt_take_counters(memory, &next, a->rows + 1));
    for (int32_t row = 0; row < a->rows; row++) {
        for (int32_t e = a->row_ptr[row]; a->col_idx[e] < row; e++) {
            taken_for[colour[a->col_idx[e]]] = row + 1;
        }
        for (colour[row] = 0; taken_for[colour[row]] == row + 1;) {
            colour[row]++;
        }
        next[colour[row]]++;
    }
    SPT_TRY(spt_scan(memory, next, a->rows, NULL));
    for (int32_t row = 0; row < a->rows; row++) {
        new_of_old[row] = next[colour[row]]++;
        old_of_new[new_of_old[row]] = row;
    }
    spt_give_back(memory, taken_for);
    spt_give_back(memory, next);
    return SPT_OK;
}

spt_status spt_fill_pattern(spt_workspace *memory, const spt_matrix *a, int max_level,
                            bool only_lower, spt_matrix *filled) {
    spt_host_pattern host;
    spt_status status = spt_host_pattern_open(&host, memory, a);
    status = status == SPT_OK ? fill(host.memory, &host.a, max_level, filled) : status;
    if (status == SPT_OK && only_lower) {
        drop_upper_triangle(filled);
    }
    return spt_host_pattern_close(&host, status, filled);
}

spt_status spt_power_pattern(spt_workspace *memory, const spt_matrix *a, int power,
                             spt_matrix *raised) {
    spt_host_pattern host;
    spt_status status = spt_host_pattern_open(&host, memory, a);
    status = status == SPT_OK ? raise_to(host.memory, &host.a, power, raised) : status;
    return spt_host_pattern_close(&host, status, raised);
}

static spt_status order_by_colour(const spt_host_pattern *host, int32_t *new_of_old,
                                  int32_t *old_of_new) {
    spt_device *device = host->outer->device;
    const int64_t rows = host->a.rows;
    int32_t *both = NULL;
    SPT_TRY(SPT_TAKE(host->memory, SPT_SCRATCH, both, 2 * rows));
    SPT_TRY(colour_rows(host->memory, &host->a, both, both + rows));
    SPT_TRY(SPT_COPY(device, new_of_old, both, rows));
    SPT_TRY(SPT_COPY(device, old_of_new, both + rows, rows));
    spt_give_back(host->memory, both);
    return SPT_OK;
}

spt_status spt_multicolour_order(spt_workspace *memory, const spt_matrix *a, int32_t *new_of_old,
                                 int32_t *old_of_new) {
    spt_host_pattern host;
    spt_status status = spt_host_pattern_open(&host, memory, a);
    status = status == SPT_OK ? order_by_colour(&host, new_of_old, old_of_new) : status;
    return spt_host_pattern_close(&host, status, NULL);
}
