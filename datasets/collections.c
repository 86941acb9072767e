#include "datasets/collections.h"

#include <string.h>

static const spt_member quick[] = {
    {"gen:stencil5,n=150", "stencil5_small"},
    {"gen:stencil27,n=18", "stencil27_small"},
    {"gen:fem,n=10", "fem_small"},
    {"gen:mesh,n=20", "mesh_small"},
    {"gen:road,rows=40k", "road_small"},
    {"gen:circuit,rows=16k", "circuit_small"},
    {"gen:rmat,scale=13", "rmat_small"},
    {"gen:uniform,rows=8k", "uniform_small"},
    {"gen:wide,rows=200,cols=50k,length=500", "wide_small"},
    {NULL, NULL},
};

static const spt_member large[] = {
    {"gen:stencil5", NULL}, {"gen:stencil27", NULL}, {"gen:fem", NULL},
    {"gen:mesh", NULL},     {"gen:road", NULL},      {"gen:circuit", NULL},
    {"gen:rmat", NULL},     {"gen:uniform", NULL},   {"gen:wide", NULL},
    {NULL, NULL},
};

/* Entries, beyond @large:
 *
 *     plane1            14M    plane2             5M    plane4            26M
 *     shell6            32M    solid1             9M    solid1_huge       80M
 *     solid1_quadratic  29M    solid2            59M    solid3            33M
 *     solid5            25M    stokes2d          14M    stokes3d          33M
 *     kkt               31M    kronecker         31M    social            20M
 *     citations          5M    solid1_shuffled   15M    ragged_dense      34M
 *     ragged_scattered  25M    tall              12M    ratings           25M
 *     wide_short        10M    halo               6M */
static const spt_member standard[] = {
    {"@large", NULL},
    /* Unstructured meshes */
    {"gen:geometric,dim=2,nodes=2M,degree=6,order=cells", "plane1"},
    {"gen:geometric,dim=2,nodes=150k,degree=8,dof=2", "plane2"},
    {"gen:geometric,dim=2,nodes=200k,degree=7,dof=4", "plane4"},
    {"gen:geometric,dim=2,nodes=100k,degree=8,dof=6", "shell6"},
    {"gen:geometric,nodes=600k", "solid1"},
    {"gen:geometric,nodes=5.4M,order=cells", "solid1_huge"},
    {"gen:geometric,nodes=500k,degree=60", "solid1_quadratic"},
    {"gen:geometric,nodes=1M,dof=2", "solid2"},
    {"gen:geometric,nodes=250k,dof=3", "solid3"},
    {"gen:geometric,nodes=70k,dof=5", "solid5"},
    /* Saddle-point systems */
    {"gen:saddle,dim=2,nodes=200k,degree=8,dof=2", "stokes2d"},
    {"gen:saddle", "stokes3d"},
    {"gen:kkt", NULL},
    /* Graphs with shuffled labels */
    {"gen:rmat,scale=20,shuffle=1,symmetric=1", "kronecker"},
    {"gen:powerlaw,rows=1.5M,edges=10M,skew=3,symmetric=1", "social"},
    {"gen:powerlaw,rows=900k,edges=5.2M", "citations"},
    {"gen:geometric,nodes=1M,order=random", "solid1_shuffled"},
    /* Rows of hundreds to tens of thousands of entries */
    {"gen:ragged", "ragged_dense"},
    {"gen:ragged,rows=9k,cols=2M,min=200,max=40k", "ragged_scattered"},
    /* Tall and wide */
    {"gen:uniform,rows=3M,cols=200k,length=4", "tall"},
    {"gen:powerlaw,rows=480k,cols=18k,edges=25M", "ratings"},
    {"gen:ragged,rows=100k,cols=3M,min=10,max=1000", "wide_short"},
    /* Mostly empty rows */
    {"gen:halo", NULL},
    {NULL, NULL},
};

/* The sizes; columns are given where the matrix is not square.
 *
 *                                      rows  columns  entries  distinct values
 *     hpcg                             1.1M               30M                2
 *     heisenberg                       2.7M               36M               12
 *     flow                             1.8M     9.7M      29M                2
 *     pagerank                           3M               36M            1,569
 *     gcn                                2M               25M              102
 *     elasticity                       0.9M               39M              18M
 *     poisson_p2                       2.6M               29M              13M
 *     poisson_p1_shuffled, poisson_p1  0.7M               10M             5.5M
 *     convection                       4.1M               29M              28M
 *     prolongator                      4.1M     0.5M      15M              14M
 *     galerkin                         0.5M               16M              16M */
static const spt_member applications[] = {
    {"gen:hpcg", NULL},
    {"gen:heisenberg", NULL},
    {"gen:flow", NULL},
    {"gen:pagerank", NULL},
    {"gen:gcn", NULL},
    {"gen:elasticity", NULL},
    {"gen:poisson_p2", NULL},
    {"gen:poisson_p1,order=random", "poisson_p1_shuffled"},
    {"gen:poisson_p1", NULL},
    {"gen:convection", NULL},
    {"gen:prolongator", NULL},
    {"gen:galerkin", NULL},
    {NULL, NULL},
};

static const spt_member applications_small[] = {
    {"gen:hpcg,n=16", "hpcg_small"},
    {"gen:heisenberg,sites=16", "heisenberg_small"},
    {"gen:flow,n=20,commodities=16", "flow_small"},
    {"gen:pagerank,nodes=10k,edges=120k", "pagerank_small"},
    {"gen:gcn,nodes=8k", "gcn_small"},
    {"gen:elasticity,n=10", "elasticity_small"},
    {"gen:poisson_p2,n=50", "poisson_p2_small"},
    {"gen:poisson_p1,n=22,order=random", "poisson_p1_shuffled_small"},
    {"gen:poisson_p1,n=22", "poisson_p1_small"},
    {"gen:convection,n=28", "convection_small"},
    {"gen:prolongator,n=28", "prolongator_small"},
    {"gen:galerkin,n=28", "galerkin_small"},
    {NULL, NULL},
};

/* Those of @applications and @standard. */
static const spt_member graphs[] = {
    {"gen:pagerank", NULL},
    {"gen:gcn", NULL},
    {"gen:rmat", NULL},
    {"gen:road", NULL},
    {"gen:rmat,scale=20,shuffle=1,symmetric=1", "kronecker"},
    {"gen:powerlaw,rows=1.5M,edges=10M,skew=3,symmetric=1", "social"},
    {"gen:powerlaw,rows=900k,edges=5.2M", "citations"},
    {"gen:geometric,nodes=1M,order=random", "solid1_shuffled"},
    {"gen:powerlaw,rows=480k,cols=18k,edges=25M", "ratings"},
    {NULL, NULL},
};

/* Williams et al., Parallel Computing 35 (2009). Their dense matrix is not in the collection. */
static const spt_member williams[] = {
    {"gen:uniform,rows=2000,length=2000", "dense"},
    {"ss:Williams/pdb1HYS", NULL},
    {"ss:Williams/consph", NULL},
    {"ss:Williams/cant", NULL},
    {"ss:Boeing/pwtk", NULL},
    {"ss:Bova/rma10", NULL},
    {"ss:QCD/conf5_4-8x8-05", NULL},
    {"ss:DNVS/shipsec1", NULL},
    {"ss:Williams/mac_econ_fwd500", NULL},
    {"ss:Williams/mc2depi", NULL},
    {"ss:Williams/cop20k_A", NULL},
    {"ss:Hamm/scircuit", NULL},
    {"ss:Williams/webbase-1M", NULL},
    {"ss:Mittelmann/rail4284", NULL},
    {NULL, NULL},
};

/* Liu and Vinter, "CSR5", ICS 2015. */
static const spt_member csr5[] = {
    {"@williams", NULL},
    {"ss:PARSEC/Ga41As41H72", NULL},
    {"ss:PARSEC/Si41Ge41H72", NULL},
    {"ss:Freescale/circuit5M", NULL},
    {"ss:LAW/eu-2005", NULL},
    {"ss:LAW/in-2004", NULL},
    {"ss:Andrianov/mip1", NULL},
    {"ss:Sandia/ASIC_680k", NULL},
    {"ss:IBM_EDA/dc2", NULL},
    {"ss:Freescale/FullChip", NULL},
    {"ss:Andrianov/ins2", NULL},
    {NULL, NULL},
};

static const spt_member training[] = {
#include "datasets/training.inc"
    {NULL, NULL},
};

static const spt_collection collections[] = {
    {"@quick", quick},
    {"@large", large},
    {"@standard", standard},
    {"@williams", williams},
    {"@csr5", csr5},
    {"@training", training},
    {"@applications", applications},
    {"@applications-small", applications_small},
    {"@graphs", graphs},
};

const spt_collection *spt_collection_find(const char *name) {
    for (int i = 0; i < SPT_COUNT(collections); i++) {
        if (strcmp(collections[i].name, name) == 0) {
            return &collections[i];
        }
    }
    return NULL;
}

spt_names spt_collection_names(const char *typed) {
    spt_names names = {.guess.typed = typed};
    for (int i = 0; i < SPT_COUNT(collections); i++) {
        spt_names_add(&names, collections[i].name);
    }
    return names;
}
