/* The readings that a comparison is made from. Private to results/. */
#ifndef SPT_RESULTS_COMPARE_EVIDENCE_H
#define SPT_RESULTS_COMPARE_EVIDENCE_H

#include "results/compare.h"
#include "results/compare/statistics.h"

/* Baselines have ages from 1 up, the newest first. */
enum { SPT_AGE_REMEASURED = -1, SPT_AGE_CANDIDATE = 0 };

/* A case in one process. Its numbers are of the samples' logarithms. */
typedef struct spt_observation {
    spt_reading reading; /* without samples, and with its text in `text` */
    char *text;
    const char *key; /* equal for the same case */
    int age;
    double median;
    spt_trimmed trimmed;
} spt_observation;

typedef struct spt_evidence {
    spt_observation *observations; /* by key, age and run, once sorted */
    int count;
    int room;
    bool by_name; /* since imported cases have nothing else */
    spt_store *candidate_store;
    bool candidate_is_json;
    spt_store *base_store;
} spt_evidence;

/* Finds both sides, checks that they can be compared, and reads and sorts their cases. */
spt_status spt_gather_evidence(spt_comparison *comparison);

spt_status spt_evidence_add(spt_evidence *evidence, spt_store *store,
                            const spt_measurement *measurement, spt_quantity quantity, int age);

/* Forgets the observations from `count` on. */
void spt_evidence_cut(spt_evidence *evidence, int count);

void spt_evidence_sort(spt_evidence *evidence);

/* Whether any observation from `first` on has a case of the first `sorted`. */
bool spt_evidence_overlaps(const spt_evidence *evidence, int sorted, int first);

/* Replaces the comparison's findings and all that follows from them. */
spt_status spt_judge(spt_comparison *comparison);

void spt_note(spt_comparison *comparison, const char *format, ...) SPT_PRINTF(2, 3);

#endif
