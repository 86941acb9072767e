#include "harness/workloads/triangular/output.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

spt_status spt_host_output_take(spt_host_output *output, spt_trial *trial, int64_t bytes) {
    output->latest = malloc((size_t)bytes);
    output->judged = malloc((size_t)bytes);
    SPT_CHECK(output->latest != NULL && output->judged != NULL, SPT_ERROR_MEMORY,
              "out of host memory for a copy of the result");
    trial->output_bytes = bytes;
    return spt_take_bytes(&trial->memory, SPT_KEPT, &trial->output, bytes);
}

spt_status spt_host_output_check(spt_host_output *output, const spt_trial *trial,
                                 spt_output_judge *judge, spt_verdict *verdict) {
    spt_device *device = trial->problem.device;
    const size_t bytes = (size_t)trial->output_bytes;
    SPT_TRY(spt_device_copy(device, output->latest, trial->output, trial->output_bytes));
    SPT_TRY(spt_device_sync(device));
    if (!output->has_verdict || memcmp(output->latest, output->judged, bytes) != 0) {
        output->has_verdict = false;
        memcpy(output->judged, output->latest, bytes);
        SPT_TRY(judge(trial, output->judged, &output->verdict));
        output->has_verdict = true;
    }
    *verdict = output->verdict;
    return SPT_OK;
}

void spt_host_output_free(const spt_host_output *output) {
    free(output->latest);
    free(output->judged);
}

void spt_faults_add(spt_faults *faults, int32_t place, double error, double bound) {
    error = isnan(error) ? INFINITY : error;
    faults->max_error = fmax(faults->max_error, error);
    if (!(error <= bound) && faults->count++ == 0) {
        faults->first = place;
        faults->first_error = error;
        faults->first_bound = bound;
    }
}
