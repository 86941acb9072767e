/* What a sweep is asked to do. */
#ifndef SPT_HARNESS_JOB_H
#define SPT_HARNESS_JOB_H

#include "datasets/source.h"
#include "harness/lineup.h"

enum { SPT_MOST_TYPES = 4, SPT_DEFAULT_SAMPLES = 9, SPT_DEFAULT_TIME_LIMIT_S = 60 };

typedef struct spt_job {
    const spt_source_list *sources;
    const char *device; /* as spt_device_open takes it */
    spt_selection selection;
    spt_value_type types[SPT_MOST_TYPES];
    int type_count;
    int samples;
    bool stops_early;
    double time_limit_s; /* for one conversion, call or sample */

    const char *label; /* these three may be NULL */
    const char *commit;
    const char *command;
    int shard;
    int shards;
    int repetition;
    bool resume;
} spt_job;

/* The default sweep of SpMV in f64, on the best device, in one shard. */
spt_job spt_default_job(const spt_source_list *sources);

/* Sets the types from a list such as "f32,f64". */
spt_status spt_job_parse_types(spt_job *job, const char *text);

/* Sets the shard from text such as "0/4". */
spt_status spt_job_parse_shard(spt_job *job, const char *text);

/* Says for each source whether it falls to the job's shard. The shards are about equal in weight,
 * and depend only on the sources' order and weights. A repeated source falls to none. */
spt_status spt_job_share(const spt_job *job, bool *is_mine);

/* Equal for all shards of a job, and on any device or build. The first SPT_SETTINGS_DIGITS stand
 * for the settings, and the rest for the matrices. */
void spt_job_hash(const spt_job *job, char hash[SPT_HASH_BYTES]);

#endif
