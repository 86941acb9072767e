#ifndef SPT_KERNELS_SEGMENTS_CLUSTER_LOOPS_H
#define SPT_KERNELS_SEGMENTS_CLUSTER_LOOPS_H

#include "core/parallel_loop.h"
#include "kernels/common/pattern.h"
#include "kernels/segments/segments.h"

/* Only so many of a segment's entries are looked at, which bounds one thread's work. */
enum { SPT_CLUSTER_SAMPLES = 32 };

/* As a column's label, it stays, and as an unsigned number it loses to any other. */
enum { SPT_HUB = -1 };

typedef struct clustering {
    const spt_segment *list;
    const int32_t *col_idx;
    int bits; /* of a label */
    int level;
    int32_t hub_uses;
    spt_pairs members;   /* each segment's label and its place in `list`, in the order so far */
    int32_t *col_labels; /* the least of the segments that have the column; at first, its uses */
    int32_t *merged;     /* for each label, the next level's */
} clustering;

/* A permutation of the labels, and another at each level. */
SPT_IN_LOOP int32_t shuffled_label(const clustering *c, uint32_t label) {
    const uint32_t mask = (1U << c->bits) - 1;
    for (int round = 0; round < 3; round++) {
        label = (label * 0x9e3779b1U + (uint32_t)c->level + 1) & mask;
        label ^= label >> (c->bits / 2 + 1);
    }
    return (int32_t)label;
}

SPT_IN_LOOP int32_t sample_step(spt_segment segment) {
    return (segment.end - segment.first - 1) / SPT_CLUSTER_SAMPLES + 1;
}

/* The least among the segment's columns, or SPT_HUB. */
SPT_IN_LOOP int32_t least_label(const clustering *c, spt_segment segment) {
    uint32_t least = (uint32_t)SPT_HUB;
    for (int32_t e = segment.first; e < segment.end; e += sample_step(segment)) {
        const uint32_t label = (uint32_t)c->col_labels[c->col_idx[e]];
        least = label < least ? label : least;
    }
    return (int32_t)least;
}

SPT_PARALLEL_LOOP(cluster_count_use, clustering, c, e) {
    int32_t *uses = &c->col_labels[c->col_idx[e]];
    if (*uses <= c->hub_uses) { /* spares a hub most of its atomics */
        spt_atomic_add(uses, 1);
    }
}

SPT_PARALLEL_LOOP(cluster_label_column, clustering, c, col) {
    const bool is_hub = c->col_labels[col] > c->hub_uses;
    c->col_labels[col] = is_hub ? SPT_HUB : shuffled_label(c, (uint32_t)col);
}

/* Segments that read only hubs may be anywhere, and share the label 0. */
SPT_PARALLEL_LOOP(cluster_start, clustering, c, at) {
    c->members.keys[at] = (uint32_t)spt_max(least_label(c, c->list[at]), 0);
    c->members.items[at] = (int32_t)at;
}

SPT_PARALLEL_LOOP(cluster_clear_column, clustering, c, col) {
    c->col_labels[col] = c->col_labels[col] == SPT_HUB ? SPT_HUB : INT32_MAX;
}

SPT_PARALLEL_LOOP(cluster_claim_columns, clustering, c, at) {
    const spt_segment segment = c->list[c->members.items[at]];
    const int32_t label = shuffled_label(c, c->members.keys[at]);
    for (int32_t e = segment.first; e < segment.end; e += sample_step(segment)) {
        spt_atomic_min(&c->col_labels[c->col_idx[e]], label);
    }
    c->merged[c->members.keys[at]] = label;
}

SPT_PARALLEL_LOOP(cluster_find_neighbour, clustering, c, at) {
    const int32_t least = least_label(c, c->list[c->members.items[at]]);
    if (least != SPT_HUB) {
        spt_atomic_min(&c->merged[c->members.keys[at]], least);
    }
}

SPT_PARALLEL_LOOP(cluster_merge, clustering, c, at) {
    c->members.keys[at] = (uint32_t)c->merged[c->members.keys[at]];
}

#endif
