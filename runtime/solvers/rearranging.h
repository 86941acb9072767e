/* From a caller's matrix to the sorted one, with a whole diagonal, that factorisations and
 * approximate inverses work on; and from the caller's values to that one's. */
#ifndef SPT_RUNTIME_SOLVERS_REARRANGING_H
#define SPT_RUNTIME_SOLVERS_REARRANGING_H

#include "kernels/common/pattern.h"

SPT_BEGIN_C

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
    int32_t *source_ptr; /* for each slot, a range of the next */
    int32_t *sources;    /* given entries, or ~entry for that one's conjugate */
    int32_t *first_of;   /* or else, where each row is a run of given entries, the first of those */
    int32_t *diagonal;   /* each row's slot there */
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
spt_status spt_value_map_apply(spt_device *device, const spt_value_map *map, const void *given,
                               const spt_matrix *sorted);

/* Waits for the first row with a zero on the diagonal, or SPT_NO_ROW. `room` is on the device. */
spt_status spt_find_zero_on_diagonal(spt_device *device, const spt_value_map *map,
                                     const spt_matrix *sorted, int32_t *room, int32_t *row);

SPT_END_C

#endif
