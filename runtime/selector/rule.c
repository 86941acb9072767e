#include "runtime/selector/rule.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "kernels/axes.h"
#include "kernels/common/safety.h"
#include "kernels/instance.h"
#include "kernels/registry.h"

/* A product in plain CSR takes latency_us + bytes / bytes_per_us. Only ratios matter: these set
 * how many calls repay a conversion, whose launches and waits weigh most on small matrices. */
typedef struct device_speed {
    double latency_us;
    double bytes_per_us;
} device_speed;

static const device_speed gpu_speed = {3, 2.2e6};
static const device_speed cpu_speed = {1, 2e4};

double spt_rule_unit_us(const spt_device *device, int64_t bytes) {
    const device_speed speed = device->kind == SPT_CUDA ? gpu_speed : cpu_speed;
    return speed.latency_us + (double)bytes / speed.bytes_per_us;
}

static bool advance(spt_offer_walk *walk) {
    if (walk->offer != NULL && walk->offer[1].parameters != NULL) {
        walk->offer++;
        return true;
    }
    while ((walk->kernel = spt_described_kernels[walk->next_kernel++]) != NULL) {
        const spt_kernel *kernel = walk->kernel;
        if (kernel->device == walk->device && kernel->op == walk->op && kernel->offers != NULL &&
            ((kernel->flags & SPT_KERNEL_SCATTERS) != 0) == walk->scatters) {
            walk->offer = kernel->offers;
            return true;
        }
    }
    return false;
}

static bool rests_on_values(const spt_offer_walk *walk) {
    spt_variant variant;
    return walk->kernel->rests_on_values != NULL &&
           spt_variant_of(walk->kernel, walk->offer->parameters, &variant) == SPT_OK &&
           spt_rests_on_values(&variant);
}

bool spt_next_offer(spt_offer_walk *walk) {
    while (advance(walk)) {
        if (rests_on_values(walk) == walk->by_values) {
            return true;
        }
    }
    return false;
}

spt_variant_name spt_offer_name(spt_offer_walk place) {
    const char *parameters = place.offer->parameters;
    spt_variant_name name;
    (void)snprintf(name.text, sizeof name.text, "%s%s%s", place.kernel->name,
                   parameters[0] != '\0' ? ":" : "", parameters);
    return name;
}

static bool suits(const spt_offer_walk *place, const spt_features *features) {
    return (features->type == 0 ||
            spt_kernel_has_types(place->kernel, spt_types_of(features->type))) &&
           (place->offer->suits == NULL || place->offer->suits(features));
}

/* Among the offers of `kernel`, or of all if that is NULL. */
static spt_offer_walk fastest_offer(spt_offer_walk walk, const spt_kernel *kernel,
                                    const spt_features *features) {
    spt_offer_walk best = walk;
    while (spt_next_offer(&walk)) {
        if ((kernel == NULL || walk.kernel == kernel) && suits(&walk, features) &&
            (best.offer == NULL || walk.offer->product < best.offer->product)) {
            best = walk;
        }
    }
    return best;
}

spt_offer_walk spt_rule_favourite(spt_device_kind device, const spt_features *features,
                                  bool scatters) {
    const spt_offer_walk all = {.device = device, .op = features->op, .scatters = scatters};
    return fastest_offer(all, NULL, features);
}

static bool precedes(const spt_offer *a, const spt_offer *b) {
    return a->loses_ties != b->loses_ties ? b->loses_ties : a->product < b->product;
}

int spt_rule_candidates(const spt_device *device, const spt_features *features,
                        spt_candidate *candidates) {
    spt_offer_walk sorted[SPT_MAX_CANDIDATES + 1];
    spt_offer_walk walk = {.device = device->kind, .op = features->op};
    int count = 0;
    while (spt_next_offer(&walk)) {
        if (suits(&walk, features)) {
            int at = count;
            for (; at > 0 && precedes(walk.offer, sorted[at - 1].offer); at--) {
                sorted[at] = sorted[at - 1];
            }
            sorted[at] = walk;
            count = (int)spt_min(count + 1, SPT_MAX_CANDIDATES);
        }
    }
    const double unit_us = spt_rule_unit_us(device, features->bytes);
    for (int at = 0; at < count; at++) {
        candidates[at] = (spt_candidate){.name = spt_offer_name(sorted[at]),
                                         .product_us = sorted[at].offer->product * unit_us,
                                         .convert_us = sorted[at].offer->conversion * unit_us};
    }
    return count;
}

/* The unit in which the offer costs what its candidate does; 0 if it has none. */
static double unit_of(spt_offer_walk place, const spt_candidate *candidates, int count) {
    for (int at = 0; place.offer != NULL && at < count; at++) {
        if (strcmp(candidates[at].name.text, spt_offer_name(place).text) == 0) {
            return candidates[at].product_us / place.offer->product;
        }
    }
    return 0;
}

static double least_product_us(const spt_candidate *candidates, int count) {
    double least = INFINITY;
    for (int at = 0; at < count; at++) {
        least = fmin(least, candidates[at].product_us);
    }
    return least;
}

int spt_add_value_offers(const spt_device *device, const spt_features *features,
                         spt_candidate *candidates, int count) {
    const spt_offer_walk plain = {.device = device->kind, .op = features->op};
    const spt_offer_walk favourite = fastest_offer(plain, NULL, features);
    if (count == 0 || favourite.offer == NULL) {
        return count;
    }
    const double known_unit_us = unit_of(favourite, candidates, count);
    const double common_unit_us =
        known_unit_us > 0 ? known_unit_us
                          : least_product_us(candidates, count) / favourite.offer->product;
    spt_offer_walk walk = {.device = device->kind, .op = features->op, .by_values = true};
    int added = 0;
    while (added < SPT_MAX_CANDIDATES && spt_next_offer(&walk)) {
        if (suits(&walk, features)) {
            const double own_unit_us =
                unit_of(fastest_offer(plain, walk.kernel, features), candidates, count);
            const double unit_us = own_unit_us > 0 ? own_unit_us : common_unit_us;
            candidates[count + added++] =
                (spt_candidate){.name = spt_offer_name(walk),
                                .product_us = walk.offer->product * unit_us,
                                .convert_us = walk.offer->conversion * unit_us};
        }
    }
    return count + added;
}

spt_status spt_check_safe(spt_device_kind device, const char *name, const spt_features *features) {
    spt_variant variant;
    return spt_variant_describe(name, device, features->op, &variant) &&
                   variant.kernel->check_safe != NULL
               ? variant.kernel->check_safe(&variant, features)
               : spt_safe_by_rows(device, features);
}
