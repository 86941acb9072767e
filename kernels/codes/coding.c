#include "kernels/codes/coding.h"

enum {
    VOTES = 15,
    FIRST_ROUND = 1024,
    LAST_ROUND = 1 << 16,
    ENOUGH = 1024 /* values for each new one, at which the dictionary has all that matter */
};

typedef struct sampler {
    const spt_value_list *list;
    uint64_t draws;
} sampler;

/* Passes over masked fill, unless there is hardly anything else. */
static spt_bits draw(sampler *s) {
    enum { TRIES = 64 };
    const spt_value_list *list = s->list;
    spt_bits bits;
    int tries = list->fill == SPT_FILL_IS_MASKED ? TRIES : 1;
    do {
        const int64_t at = (int64_t)(spt_mix(s->draws++) % (uint64_t)list->count);
        bits = spt_bits_at(list->values, at, spt_value_bytes(list->type));
    } while (spt_has_no_bits(bits) && --tries > 0);
    return bits;
}

/* The majority of a few, if they have one (Boyer and Moore's vote). */
static spt_bits commonest(sampler *s) {
    spt_bits leader = {{0, 0}};
    for (int vote = 0, lead = 0; vote < VOTES; vote++) {
        const spt_bits next = draw(s);
        leader = lead == 0 ? next : leader;
        lead += spt_same_bits(leader, next) ? 1 : -1;
    }
    return leader;
}

/* Values get their codes as they are drawn, so the common ones tend to come first. */
static void learn(sampler *s, spt_dictionary *dictionary) {
    spt_dictionary_clear(dictionary);
    (void)spt_dictionary_add(dictionary, s->list->fill == SPT_FILL_IS_TO_COME ? (spt_bits){{0, 0}}
                                                                              : commonest(s));
    for (int round = FIRST_ROUND; round <= LAST_ROUND; round *= 2) {
        int missing = 0;
        for (int i = 0; i < round; i++) {
            missing += spt_dictionary_add(dictionary, draw(s));
        }
        if (missing <= round / ENOUGH || missing > round - SPT_MIN_REPEATS ||
            dictionary->count == dictionary->capacity) {
            return;
        }
    }
}

static void count_exceptions(sampler *s, const spt_dictionary *dictionary, spt_codings allowed,
                             int *exceptions) {
    for (int test = 0; test < SPT_CODING_TESTS; test++) {
        const spt_bits bits = draw(s);
        spt_scalar scalar;
        memcpy(&scalar, &bits, sizeof scalar);
        const spt_number number = spt_value_get(s->list->type, &scalar, 0);
        const uint32_t code = spt_dictionary_find(dictionary, bits, dictionary->value_bytes);
        int fewest = SPT_CODING_TESTS;
        for (spt_coding coding = SPT_ONE_VALUE; coding < SPT_CODINGS; coding++) {
            exceptions[coding] += spt_code_count(coding) > 0
                                      ? code >= spt_code_count(coding)
                                      : !spt_narrows_exactly(coding, number.re) ||
                                            !spt_narrows_exactly(coding, number.im);
            fewest =
                (allowed >> coding & 1) != 0 ? (int)spt_min(fewest, exceptions[coding]) : fewest;
        }
        if (fewest > SPT_MAX_TEST_EXCEPTIONS) {
            return;
        }
    }
}

spt_coding_choice spt_choose_coding(const spt_value_list *list, spt_codings allowed,
                                    spt_dictionary *dictionary) {
    sampler s = {list, 0};
    int exceptions[SPT_CODINGS] = {0};
    learn(&s, dictionary);
    count_exceptions(&s, dictionary, allowed, exceptions);
    for (spt_coding coding = SPT_ONE_VALUE; coding < SPT_CODINGS; coding++) {
        if (exceptions[coding] <= SPT_MAX_TEST_EXCEPTIONS && (allowed >> coding & 1) != 0) {
            return (spt_coding_choice){coding, spt_exception_share(exceptions[coding])};
        }
    }
    return (spt_coding_choice){SPT_NOT_CODED, 0};
}
