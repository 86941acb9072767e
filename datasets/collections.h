/* The named collections. Published figures refer to them, so their members never change. */
#ifndef SPT_DATASETS_COLLECTIONS_H
#define SPT_DATASETS_COLLECTIONS_H

#include "core/base.h"

typedef struct spt_member {
    const char *argument; /* a MATRIX; NULL ends the members */
    const char *name;     /* NULL keeps the name that `argument` gives */
} spt_member;

typedef struct spt_collection {
    const char *name; /* with its @; NULL ends the collections */
    const spt_member *members;
} spt_collection;

extern const spt_collection spt_collections[];

#endif
