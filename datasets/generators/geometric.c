/* Unstructured meshes, as random geometric graphs: points fall at random in a unit square or cube,
 * and those within a radius of each other are neighbours. The space is cut into cells no narrower
 * than the radius, so that a point's neighbours lie in the cells around its own. */
#include "datasets/generators/generator.h"

#include <math.h>
#include <stdlib.h>

enum { NODES, DIMENSIONS, DEGREE, UNKNOWNS, ORDER };

typedef struct point {
    float x;
    float y;
    float z;
} point;

typedef struct cloud {
    uint64_t seed;
    bool flat;
    float radius;
    int32_t side;     /* in cells */
    int32_t layers;   /* 1, or `side` */
    spt_matrix cells; /* a row for each cell, listing its points; an entry's place is its node */
    point *points;    /* by node */
} cloud;

/* 24 bits, so that a float holds it and it stays below 1. */
static float coordinate(spt_random *random) {
    return (float)(spt_random_bits(random) >> 40) * 0x1p-24F;
}

static point point_at(const cloud *c, int64_t number) {
    spt_random random = spt_random_at(c->seed, number);
    point p = {0};
    p.x = coordinate(&random);
    p.y = coordinate(&random);
    p.z = c->flat ? 0 : coordinate(&random);
    return p;
}

static int32_t cell_along(const cloud *c, float position) {
    return (int32_t)((double)position * c->side);
}

static spt_edge cell_and_point(const void *context, int64_t number) {
    const cloud *c = context;
    const point p = point_at(c, number);
    const int32_t line = cell_along(c, p.z) * c->side + cell_along(c, p.y);
    return (spt_edge){line * c->side + cell_along(c, p.x), (int32_t)number};
}

static bool are_near(const cloud *c, point a, point b) {
    const point d = {a.x - b.x, a.y - b.y, a.z - b.z};
    return d.x * d.x + d.y * d.y + d.z * d.z <= c->radius * c->radius;
}

/* Those of the nodes [first, end) that are near p. */
static int32_t near_among(const cloud *c, point p, int32_t first, int32_t end, int32_t *near) {
    int32_t count = 0;
    for (int32_t node = first; node < end; node++) {
        if (near != NULL) {
            near[count] = node;
        }
        count += are_near(c, p, c->points[node]);
    }
    return count;
}

static int32_t neighbours(const void *context, int32_t node, int32_t *columns, int32_t *scratch) {
    const cloud *c = context;
    const point p = c->points[node];
    const int32_t x = cell_along(c, p.x);
    const int32_t y = cell_along(c, p.y);
    const int32_t z = cell_along(c, p.z);
    int32_t length = 0;
    for (int32_t layer = z - (z > 0); layer <= z + (z < c->layers - 1); layer++) {
        for (int32_t line = y - (y > 0); line <= y + (y < c->side - 1); line++) {
            const int32_t *cell = &c->cells.row_ptr[(layer * c->side + line) * c->side + x];
            /* This writes one past its last find. A node finds itself, so scratch has room. */
            length += near_among(c, p, cell[-(x > 0)], cell[1 + (x < c->side - 1)],
                                 scratch != NULL ? scratch + length : NULL);
        }
    }
    for (int32_t k = 0; scratch != NULL && k < length; k++) {
        columns[k] = scratch[k];
    }
    return length;
}

static spt_status connect_cloud(cloud *c, int32_t nodes, spt_matrix *graph) {
    const spt_edges members = {.rows = c->side * c->side * c->layers,
                               .cols = nodes,
                               .count = nodes,
                               .rule = cell_and_point,
                               .context = c};
    SPT_TRY(spt_pattern_of_edges(&members, &c->cells));
    SPT_TRY(spt_pattern_array((void **)&c->points, nodes, sizeof *c->points));
#pragma omp parallel for
    for (int32_t node = 0; node < nodes; node++) {
        c->points[node] = point_at(c, c->cells.col_idx[node]);
    }
    return spt_pattern_of_rows(nodes, nodes, neighbours, c, graph);
}

static spt_status make_graph(const spt_recipe *recipe, spt_matrix *graph) {
    const double *settings = recipe->settings;
    const double volume = settings[DEGREE] / settings[NODES]; /* of a disc or a ball */
    cloud c = {.seed = recipe->seed, .flat = settings[DIMENSIONS] == 2};
    c.radius = (float)(c.flat ? sqrt(volume / M_PI) : cbrt(volume * 3 / (4 * M_PI)));
    c.side = (int32_t)fmax(1, 0.999 / c.radius); /* a margin for the rounding of distances */
    c.layers = c.flat ? 1 : c.side;
    const spt_status status = connect_cloud(&c, (int32_t)settings[NODES], graph);
    spt_matrix_free(&c.cells);
    free(c.points);
    SPT_TRY(status);
    return spt_pattern_reorder(graph, (spt_numbering)settings[ORDER], ~recipe->seed);
}

static spt_status measure_geometric(const double *settings, spt_extent *extent) {
    const double size = settings[NODES] * settings[UNKNOWNS];
    *extent = (spt_extent){size, size, size * (settings[DEGREE] + 1) * settings[UNKNOWNS]};
    return SPT_OK;
}

static spt_status make_geometric(const spt_recipe *recipe, spt_matrix *pattern) {
    SPT_TRY(make_graph(recipe, pattern));
    return spt_pattern_blocks(pattern, (int32_t)recipe->settings[UNKNOWNS]);
}

static spt_status measure_saddle(const double *settings, spt_extent *extent) {
    const double unknowns = settings[UNKNOWNS];
    const double size = settings[NODES] * (unknowns + 1);
    *extent = (spt_extent){size, size,
                           settings[NODES] * (settings[DEGREE] + 1) * unknowns * (unknowns + 2)};
    return SPT_OK;
}

/* Incompressible flow: all the velocities, then a pressure for each node. */
static spt_status make_saddle(const spt_recipe *recipe, spt_matrix *pattern) {
    const spt_fields fields = {2,
                               {(int32_t)recipe->settings[UNKNOWNS], 1},
                               {{SPT_NEIGHBOURS, SPT_NEIGHBOURS}, {SPT_NEIGHBOURS, SPT_UNCOUPLED}}};
    SPT_TRY(make_graph(recipe, pattern));
    return spt_pattern_expand(pattern, &fields);
}

static const char *const orders[] = {
    [SPT_ORDER_KEPT] = "cells", [SPT_ORDER_RCM] = "rcm", [SPT_ORDER_RANDOM] = "random", NULL};

/* A degree of 5 or more keeps the cells fewer than the nodes. */
#define MESH_SETTINGS(nodes, unknowns)                                                             \
    {                                                                                              \
        [NODES] = SPT_SIZE("nodes", nodes),                                                        \
        [DIMENSIONS] = {.name = "dim", .initial = 3, .least = 2, .most = 3},                       \
        [DEGREE] = {.name = "degree", .initial = 14, .least = 5, .most = 1000},                    \
        [UNKNOWNS] = SPT_UNKNOWNS(unknowns),                                                       \
        [ORDER] = {.name = "order", .initial = SPT_ORDER_RCM, .choices = orders},                  \
    }

const spt_generator spt_gen_geometric = {
    .name = "geometric",
    .settings = MESH_SETTINGS(1e6, 1),
    .measure = measure_geometric,
    .make = make_geometric,
};

const spt_generator spt_gen_saddle = {
    .name = "saddle",
    .settings = MESH_SETTINGS(150000, 3),
    .measure = measure_saddle,
    .make = make_saddle,
};
