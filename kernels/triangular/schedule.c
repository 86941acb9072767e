#include "kernels/triangular/schedule.h"

#include "kernels/operations/sptrsv.h"

/* Places count rows as substitution takes them. */
typedef struct chains {
    const spt_pattern *pattern;
    spt_schedule_rules rules;
    int32_t count;
    int32_t levels;
    int32_t *chain_of; /* each row's; later its task */
    int32_t *first;    /* each chain's first place */
    int32_t *level;
    int32_t *work;   /* each chain's entries and rows, but at most INT32_MAX */
    int32_t *sorted; /* the chains by level */
    int32_t *level_ptr;
    int32_t *first_of_level; /* for each task, the first task of its level or run of levels */
} chains;

static void find_chains(chains *c) {
    const spt_pattern *p = c->pattern;
    const spt_schedule natural = spt_serial_schedule(p->rows, c->rules.is_upper);
    for (int32_t place = 0; place < p->rows; place++) {
        const int32_t row = spt_row_at(&natural, place);
        const int32_t last = c->count - 1;
        int32_t level = 0; /* by all chains but the last */
        int64_t work = 1;
        bool reads_last_chain = false;
        bool reads_last_row = false;
        for (int32_t e = p->row_ptr[row]; e < p->row_ptr[row + 1]; e++) {
            const int32_t col = p->col_idx[e];
            if (spt_is_strictly_in(c->rules.is_upper, row, col)) {
                const int32_t read = c->chain_of[col];
                level = read != last && c->level[read] >= level ? c->level[read] + 1 : level;
                reads_last_chain |= read == last;
                reads_last_row |= col == row - 1 || col == row + 1;
                work++;
            }
        }
        if (reads_last_row && place - c->first[last] < c->rules.max_chain) {
            level = (int32_t)spt_max(level, c->level[last]);
            work += c->work[last];
        } else {
            level = reads_last_chain ? (int32_t)spt_max(level, c->level[last] + 1) : level;
            c->first[c->count++] = place;
        }
        c->chain_of[row] = c->count - 1;
        c->level[c->count - 1] = level;
        c->work[c->count - 1] = (int32_t)spt_min(work, INT32_MAX);
        c->levels = (int32_t)spt_max(c->levels, level + 1);
    }
    c->first[c->count] = p->rows;
}

/* Leaves each level's end in level_ptr. */
static void sort_by_level(const chains *c) {
    for (int32_t chain = 0; chain < c->count; chain++) {
        c->level_ptr[c->level[chain] + 1]++;
    }
    for (int32_t level = 0; level < c->levels; level++) {
        c->level_ptr[level + 1] += c->level_ptr[level];
    }
    for (int32_t chain = 0; chain < c->count; chain++) {
        c->sorted[c->level_ptr[c->level[chain]]++] = chain;
    }
}

static void start_task(const chains *c, spt_schedule *s, int32_t place, int32_t first_of_level) {
    c->first_of_level[s->tasks] = first_of_level;
    s->task_ptr[s->tasks++] = place;
}

static void cut_into_tasks(const chains *c, spt_schedule *s) {
    const spt_schedule natural = spt_serial_schedule(s->rows, s->is_upper);
    int64_t all_work = 0;
    int64_t shared_work = 0;
    int32_t place = 0;
    bool follows_narrow_level = false;
    for (int32_t level = 0, at = 0; level < c->levels; level++) {
        int64_t work = 0;
        for (int32_t ahead = at; ahead < c->level_ptr[level]; ahead++) {
            work += c->work[c->sorted[ahead]];
        }
        const int64_t shares =
            spt_min(spt_min(work / c->rules.grain, c->level_ptr[level] - at), s->threads);
        const int32_t first_task = s->tasks;
        if (shares > 1 || !follows_narrow_level) {
            start_task(c, s, place, first_task);
        }
        for (int64_t done = 0; at < c->level_ptr[level]; at++) {
            const int32_t chain = c->sorted[at];
            if (shares > 1 && done * shares >= work * (s->tasks - first_task)) {
                start_task(c, s, place, first_task);
            }
            for (int32_t i = c->first[chain]; i < c->first[chain + 1]; i++) {
                s->order[place] = spt_row_at(&natural, i);
                c->chain_of[s->order[place++]] = s->tasks - 1;
            }
            done += c->work[chain];
        }
        follows_narrow_level = shares <= 1;
        all_work += work;
        shared_work += shares > 1 ? work : 0;
    }
    s->task_ptr[s->tasks] = place;
    s->shared = (double)shared_work / (double)all_work;
}

/* These two append the task's waits to `waits`, and give the new count. */
static int32_t wait_for_level(const chains *c, int32_t task, int32_t *waits, int32_t count) {
    const int32_t end = c->first_of_level[task];
    for (int32_t other = end > 0 ? c->first_of_level[end - 1] : 0; other < end; other++) {
        waits[count++] = other;
    }
    return count;
}

static int32_t wait_for_columns(const chains *c, const spt_schedule *s, int32_t task,
                                int32_t *waits, int32_t count) {
    const spt_pattern *p = c->pattern;
    int32_t *last_reader = c->level; /* of each task; the levels are done with */
    last_reader[task] = task;
    for (int32_t place = s->task_ptr[task]; place < s->task_ptr[task + 1]; place++) {
        const int32_t row = s->order[place];
        for (int32_t e = p->row_ptr[row]; e < p->row_ptr[row + 1]; e++) {
            const int32_t col = p->col_idx[e];
            if (spt_is_strictly_in(s->is_upper, row, col) &&
                last_reader[c->chain_of[col]] != task) {
                last_reader[c->chain_of[col]] = task;
                waits[count++] = c->chain_of[col];
            }
        }
    }
    return count;
}

static spt_status list_waits(spt_workspace *memory, const chains *c, spt_schedule *s) {
    const int64_t tasks = s->tasks;
    const int64_t room =
        c->rules.has_barriers ? tasks * s->threads : spt_min(tasks * tasks, c->pattern->nnz);
    int32_t *waits = NULL;
    SPT_CHECK(room <= SPT_MAX_SIZE, SPT_ERROR_DECLINED, "it would have too many tasks");
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, waits, room));
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, s->wait_ptr, tasks + 1));
    s->wait_ptr[0] = 0;
    for (int32_t task = 0; task < tasks; task++) {
        s->wait_ptr[task + 1] = c->rules.has_barriers
                                    ? wait_for_level(c, task, waits, s->wait_ptr[task])
                                    : wait_for_columns(c, s, task, waits, s->wait_ptr[task]);
    }
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, s->waits, s->wait_ptr[tasks]));
    SPT_TRY(SPT_COPY(memory->device, s->waits, waits, s->wait_ptr[tasks]));
    spt_give_back(memory, waits);
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, s->flags, tasks + 1));
    return SPT_FILL(memory->device, s->flags, 0, tasks + 1);
}

spt_status spt_schedule_make(spt_workspace *memory, const spt_pattern *pattern,
                             spt_schedule_rules rules, spt_schedule *schedule) {
    const int64_t rows = pattern->rows;
    /* A level has no more tasks than grains, and narrow levels make one between two wide ones. */
    const int64_t max_tasks = 2 * ((pattern->nnz + rows) / rules.grain) + 1;
    chains c = {.pattern = pattern, .rules = rules};
    int32_t **const scratch[] = {&c.chain_of, &c.first, &c.level, &c.work, &c.sorted, &c.level_ptr};
    *schedule = spt_serial_schedule(pattern->rows, rules.is_upper);
    for (int at = 0; at < SPT_COUNT(scratch); at++) {
        SPT_TRY(spt_take_counters(memory, scratch[at], rows + 1));
    }
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, c.first_of_level, max_tasks));
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, schedule->task_ptr, max_tasks + 1));
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, schedule->order, rows));
    schedule->threads = rules.threads;
    find_chains(&c);
    sort_by_level(&c);
    cut_into_tasks(&c, schedule);
    schedule->threads = schedule->shared > 0 ? rules.threads : 1;
    SPT_TRY(schedule->threads > 1 ? list_waits(memory, &c, schedule) : SPT_OK);
    for (int at = 0; at < SPT_COUNT(scratch); at++) {
        spt_give_back(memory, *scratch[at]);
    }
    spt_give_back(memory, c.first_of_level);
    return SPT_OK;
}
