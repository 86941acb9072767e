/* From a caller's matrix on a CPU to the sorted one, with a whole diagonal, that factorisations and
 * approximate inverses work on; and from the caller's values to that one's. */
#ifndef SPT_RUNTIME_SOLVERS_REARRANGING_H
#define SPT_RUNTIME_SOLVERS_REARRANGING_H

#include "kernels/common/pattern.h"

typedef struct spt_rearranging {
    /* Which of the given entries are read. */
    bool reads_lower;
    bool reads_upper;
    bool reads_diagonal;
    double shift; /* added to the diagonal; without one, each row must have an entry there */
    const int32_t *new_of_old; /* renumbers rows and columns alike; may be NULL */
    bool is_hermitian; /* an entry that ends above the diagonal goes to its mirror image, conjugated
                        */
} spt_rearranging;

/* The pattern alone, as scratch. With `mirrors`, each entry is there with its mirror image. */
spt_status spt_rearrange_pattern(spt_workspace *memory, const spt_matrix *given,
                                 const spt_rearranging *how, bool mirrors, spt_matrix *sorted);

typedef struct spt_value_map {
    int32_t count;
    int32_t *slot_of;  /* for each given entry; -1 if it is not read, -2 - slot to conjugate it */
    int32_t *first_of; /* or else, where each row is a run of given entries, the first of those */
    int32_t *diagonal; /* each row's slot there */
    bool reads_diagonal;
    double shift;
} spt_value_map;

/* To that pattern, or to any sorted one that contains it. */
spt_status spt_value_map_make(spt_workspace *memory, spt_lifetime lifetime, const spt_matrix *given,
                              const spt_rearranging *how, const spt_matrix *sorted,
                              spt_value_map *map);

/* The pattern without mirrors, and the map to it. Quick if the given rows are in order already. */
spt_status spt_rearrange(spt_workspace *memory, spt_lifetime lifetime, const spt_matrix *given,
                         const spt_rearranging *how, spt_matrix *sorted, spt_value_map *map);

/* Writes all of sorted->values. Repeats add up. */
void spt_value_map_apply(const spt_value_map *map, const void *given, const spt_matrix *sorted);

/* Sorts a row's columns and drops its repeats. Gives how many are left. */
int32_t spt_sort_columns(int32_t *columns, int32_t count);

#endif
