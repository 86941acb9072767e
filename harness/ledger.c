#include "harness/ledger.h"

#include <stdlib.h>
#include <sys/mman.h>

spt_status spt_ledger_create(spt_ledger **ledger, const spt_job *job) {
    spt_lineup cpu;
    spt_lineup cuda;
    /* A failure matters only on the device that is found: see spt_ledger_check_lineup. */
    (void)spt_lineup_choose(&cpu, &job->selection, SPT_CPU);
    (void)spt_lineup_choose(&cuda, &job->selection, SPT_CUDA);
    const size_t types = (size_t)job->type_count;
    const size_t cases = types * (size_t)spt_max(cpu.count, cuda.count);
    const size_t samples = (cases + types * SPT_ROLES) * SPT_METRICS * (size_t)job->samples;
    const size_t bytes =
        sizeof(spt_ledger) + cases * sizeof(spt_case_record) + samples * sizeof(float);
    spt_ledger *shared =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    *ledger = NULL;
    if (shared == MAP_FAILED) {
        free(cpu.entrants);
        free(cuda.entrants);
        return SPT_FAIL(SPT_ERROR_MEMORY, "out of host memory for %zu samples", samples);
    }
    shared->job = job;
    shared->lineups[SPT_CPU] = cpu;
    shared->lineups[SPT_CUDA] = cuda;
    shared->cases = (spt_case_record *)(shared + 1);
    shared->samples_us = (float *)(shared->cases + cases);
    shared->bytes = bytes;
    *ledger = shared;
    return SPT_OK;
}

spt_status spt_ledger_check_lineup(const spt_ledger *ledger) {
    if (ledger->lineups[ledger->device.kind].count > 0) {
        return SPT_OK;
    }
    spt_lineup again;
    SPT_TRY(spt_lineup_choose(&again, &ledger->job->selection, ledger->device.kind));
    free(again.entrants);
    return SPT_FAIL(SPT_ERROR_MEMORY, "out of host memory for the variants");
}

static float *give_room(spt_series times[SPT_METRICS], float *room, int samples) {
    for (int metric = 0; metric < SPT_METRICS; metric++) {
        times[metric] = (spt_series){.samples_us = room};
        room += samples;
    }
    return room;
}

void spt_ledger_turn_to(spt_ledger *ledger, const spt_source *source,
                        const spt_source *next_source) {
    const spt_job *job = ledger->job;
    const spt_lineup *lineup = &ledger->lineups[ledger->device.kind];
    float *room = ledger->samples_us;
    for (int at = 0; at < job->type_count; at++) {
        spt_problem_record *problem = &ledger->problems[at];
        *problem = (spt_problem_record){.op = spt_op_name(job->selection.op),
                                        .op_args = spt_operation_of(job->selection.op)->arguments,
                                        .precision = spt_value_type_name(job->types[at]),
                                        .cases = ledger->cases + (ptrdiff_t)at * lineup->count,
                                        .case_count = lineup->count};
        for (int entrant = 0; entrant < lineup->count; entrant++) {
            problem->cases[entrant] =
                (spt_case_record){.variant = &lineup->entrants[entrant].record};
            room = give_room(problem->cases[entrant].times, room, job->samples);
        }
        for (int role = 0; role < SPT_ROLES; role++) {
            room = give_room(problem->finalists[role].times, room, job->samples);
        }
    }
    ledger->source = source;
    ledger->next_source = next_source;
    ledger->problems_done = 0;
}

void spt_ledger_destroy(spt_ledger *ledger) {
    if (ledger != NULL) {
        free(ledger->lineups[SPT_CPU].entrants);
        free(ledger->lineups[SPT_CUDA].entrants);
        (void)munmap(ledger, ledger->bytes);
    }
}
