/* A set of columns that gives them back in order, at a cost that does not depend on their range.
 *
 * It is a bitmap, with a list of the words that are not zero. A long list is sorted by putting it
 * in another such set, of 32 times fewer words, and so on until a list is short. */
#ifndef SPT_KERNELS_SPGEMM_COLUMN_SET_H
#define SPT_KERNELS_SPGEMM_COLUMN_SET_H

#include <string.h>

#include "kernels/spgemm/adaptive.h"

enum { SPT_SHORT_LIST = 32, SPT_SET_LEVELS = 6 };

typedef int32_t spt_eight __attribute__((vector_size(32), aligned(4), may_alias));

typedef struct spt_column_set {
    uint32_t *bits; /* all zero between rows */
    int32_t *words; /* the list; at least SPT_SHORT_LIST may be read, and one more written */
    int32_t count;
} spt_column_set;

/* Gives how many 32-bit elements the levels take, and lays them out in `memory` unless it is NULL.
 */
static inline int64_t spt_lay_out_sets(int32_t cols, int32_t *memory, spt_column_set *levels) {
    int64_t used = 0;
    for (int level = 0; level < SPT_SET_LEVELS; level++) {
        cols = (cols >> SPT_WORD_SHIFT) + 1;
        const int64_t room = spt_round_up(cols + 1, SPT_SHORT_LIST);
        if (memory != NULL) {
            levels[level] = (spt_column_set){(uint32_t *)memory + used, memory + used + room, 0};
        }
        used += 2 * room;
    }
    return used;
}

static inline void spt_add_word(spt_column_set *set, spt_column_word word) {
    const uint32_t before = set->bits[word.place];
    set->words[set->count] = word.place;
    set->count += before == 0;
    set->bits[word.place] = before | word.bits;
}

static inline spt_column_word spt_word_of(int32_t column) {
    return (spt_column_word){column >> SPT_WORD_SHIFT, 1U << (column & (SPT_WORD_BITS - 1))};
}

/* Empties the set, and gives how many columns it had. */
static inline int32_t spt_count_set(spt_column_set set) {
    int32_t length = 0;
    for (int32_t at = 0; at < set.count; at++) {
        length += __builtin_popcount(set.bits[set.words[at]]);
        set.bits[set.words[at]] = 0;
    }
    return length;
}

/* Each goes to the place that counts the smaller ones. No branch depends on the order. */
static inline void spt_sort_short_list(const int32_t *words, int32_t count, int32_t *sorted) {
    const spt_eight *all = (const spt_eight *)words;
    spt_eight places[SPT_SHORT_LIST / 8] = {{0}};
    for (int32_t at = 0; at < count; at++) {
#pragma GCC unroll 4
        for (int group = 0; group < SPT_SHORT_LIST / 8; group++) {
            places[group] -= all[group] > words[at];
        }
    }
    int32_t place_of[SPT_SHORT_LIST];
    memcpy(place_of, places, sizeof place_of);
    for (int32_t at = 0; at < count; at++) {
        sorted[place_of[at]] = words[at];
    }
}

/* Writes the columns of these words and clears them. It writes a few columns at a time, whether
 * there are so many or not, which spares branches; but nothing from `end` on. */
static inline int32_t *spt_spell_out(uint32_t *bits, const int32_t *words, int32_t count,
                                     int32_t *to, const int32_t *end) {
    enum { AT_A_TIME = 4 };
    for (int32_t at = 0; at < count; at++) {
        const int32_t first = words[at] << SPT_WORD_SHIFT;
        uint64_t rest = bits[words[at]];
        int32_t *next = to + __builtin_popcount((uint32_t)rest);
        bits[words[at]] = 0;
        rest |= ~(uint64_t)UINT32_MAX; /* so that a lowest bit is always left */
        for (; to < next && end - to >= AT_A_TIME; to += AT_A_TIME) {
#pragma GCC unroll 4
            for (int k = 0; k < AT_A_TIME; k++, rest &= rest - 1) {
                to[k] = first + __builtin_ctzll(rest);
            }
        }
        for (; to < next; to++, rest &= rest - 1) {
            *to = first + __builtin_ctzll(rest);
        }
        to = next;
    }
    return to;
}

/* Empties the first level into ascending columns, and gives their end. */
static inline int32_t *spt_drain_set(spt_column_set *levels, int32_t *to, const int32_t *end) {
    spt_column_set *set = levels;
    for (; set->count > SPT_SHORT_LIST; set++) {
        spt_column_set above = {set[1].bits, set[1].words, 0};
        for (int32_t at = 0, count = set->count; at < count; at++) {
            spt_add_word(&above, spt_word_of(set->words[at]));
        }
        set[1] = above;
    }
    int32_t sorted[SPT_SHORT_LIST];
    const int32_t *words = sorted;
    spt_sort_short_list(set->words, set->count, sorted);
    for (; set > levels; set--) {
        (void)spt_spell_out(set->bits, words, set->count, set[-1].words,
                            set[-1].words + set[-1].count);
        words = set[-1].words;
    }
    return spt_spell_out(set->bits, words, set->count, to, end);
}

#endif
