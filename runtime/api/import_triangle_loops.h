/* Finding the triangles that a matrix has, and mirroring one. */
#ifndef SPT_RUNTIME_API_IMPORT_TRIANGLE_LOOPS_H
#define SPT_RUNTIME_API_IMPORT_TRIANGLE_LOOPS_H

#include "core/parallel_loop.h"
#include "kernels/common/pattern.h"

/* Lists the entries that are read, and the mirror images of those beside the diagonal, as pairs of
 * a row and an entry. The images of an upper triangle come first, and those of a lower one last, so
 * that a stable sort by row keeps ascending columns ascending. */
typedef struct mirroring {
    spt_pattern given;
    int32_t first_row;
    bool is_lower;
    int32_t block_height;
    int32_t block_width;
    int32_t *found;     /* whether this part has a lower triangle, and an upper one */
    int32_t *lower_ptr; /* for each entry, how many before it are left of the diagonal */
    int32_t *upper_ptr;
    int32_t first_own; /* in the list */
    int32_t first_image;
    spt_pairs list; /* an image's entry is ~e */
    bool conjugates;
    const int32_t *origin; /* of the given entries, or NULL */
    int32_t *col_idx;
} mirroring;

SPT_PARALLEL_LOOP(mark_triangle, mirroring, m, e) {
    const int32_t row = m->first_row + spt_row_of(&m->given, e);
    const int32_t col = m->given.col_idx[e];
    const int64_t top = row - row % m->block_height;
    const int64_t left = col - col % m->block_width;
    m->lower_ptr[e] = col < row;
    m->upper_ptr[e] = col > row;
    spt_atomic_max(&m->found[0], left + m->block_width <= top);
    spt_atomic_max(&m->found[1], left >= top + m->block_height);
}

SPT_PARALLEL_LOOP(list_triangle, mirroring, m, e) {
    const int32_t row = m->first_row + spt_row_of(&m->given, e);
    const int32_t col = m->given.col_idx[e];
    const bool has_image = m->is_lower ? col < row : col > row;
    if (has_image || col == row) {
        const int64_t own = m->first_own + e - (m->is_lower ? m->upper_ptr : m->lower_ptr)[e];
        m->list.keys[own] = (uint32_t)row;
        m->list.items[own] = (int32_t)e;
    }
    if (has_image) {
        const int32_t image = m->first_image + (m->is_lower ? m->lower_ptr : m->upper_ptr)[e];
        m->list.keys[image] = (uint32_t)col;
        m->list.items[image] = ~(int32_t)e;
    }
}

/* Leaves the list's items as spt_origin's places among the given entries. */
SPT_PARALLEL_LOOP(find_mirrored_column, mirroring, m, i) {
    const int32_t e = m->list.items[i];
    m->col_idx[i] = e >= 0 ? m->given.col_idx[e] : m->first_row + spt_row_of(&m->given, ~e);
    m->list.items[i] = e >= 0 || m->conjugates ? e : ~e;
}

SPT_PARALLEL_LOOP(follow_origin, mirroring, m, i) {
    const int32_t e = m->list.items[i];
    m->list.items[i] = e >= 0 ? m->origin[e] : ~m->origin[~e];
}

#endif
