/* What an outside kernel says of itself, checked, and copied so that it can leave its process. */
#ifndef SPT_KERNELS_PLUGIN_FACTS_H
#define SPT_KERNELS_PLUGIN_FACTS_H

#include <sparsetune_kernel.h>

#include "kernels/operations/product.h"

SPT_BEGIN_C

enum { SPT_MAX_PLUGIN_KERNELS = 32, SPT_PLUGIN_NAME_BYTES = 32, SPT_MAX_AXIS_VALUES = 32 };

typedef struct spt_plugin_functions {
    spt_status (*prepare)(spt_plugin_plan *plan);
    spt_status (*run)(spt_plugin_plan *plan, const spt_plugin_operands *operands);
    void (*free)(spt_plugin_plan *plan);
    spt_status (*update_values)(spt_plugin_plan *plan);
} spt_plugin_functions;

typedef struct spt_axis_facts {
    char name[SPT_PLUGIN_NAME_BYTES];
    int count;
    int values[SPT_MAX_AXIS_VALUES]; /* the default first */
} spt_axis_facts;

typedef struct spt_plugin_facts {
    char name[SPT_PLUGIN_NAME_BYTES];
    char summary[200];
    spt_device_kind device;
    const spt_operation *op;
    unsigned precisions;
    unsigned flags;
    double tolerance;
    int axis_count;
    spt_axis_facts axes[SPT_MAX_AXES];
    spt_plugin_functions functions; /* which only the process that read them can call */
} spt_plugin_facts;

typedef struct spt_plugin_contents {
    int count;
    spt_plugin_facts kernels[SPT_MAX_PLUGIN_KERNELS];
} spt_plugin_contents;

/* Another version, or anything amiss, is SPT_ERROR_INVALID. */
spt_status spt_plugin_read_kernel(const spt_plugin_kernel *given, spt_plugin_facts *facts);

/* Loads the file into this process, for good. The message does not name it. */
spt_status spt_plugin_read_file(const char *path, spt_plugin_contents *contents);

SPT_END_C

#endif
