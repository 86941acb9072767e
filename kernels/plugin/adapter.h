/* An outside kernel behind the registry's descriptor. */
#ifndef SPT_KERNELS_PLUGIN_ADAPTER_H
#define SPT_KERNELS_PLUGIN_ADAPTER_H

#include "kernels/plugin/facts.h"

SPT_BEGIN_C

/* Must not move once made. */
typedef struct spt_adapter {
    spt_kernel kernel; /* first, so that an instance's kernel leads here */
    spt_plugin_facts facts;
    spt_types types[SPT_VALUE_TYPES + 1];
    char caveat[160];

    /* For facts from another process: called before each use, to make their functions good. */
    spt_status (*load)(void *loader);
    void *loader;
} spt_adapter;

void spt_adapter_init(spt_adapter *adapter, const spt_plugin_facts *facts);

/* How far it may be off beyond rounding, relative to the sum of the terms' magnitudes. 0 for every
 * kernel of ours. */
double spt_kernel_tolerance(const spt_kernel *kernel, spt_value_type type);

SPT_END_C

#endif
