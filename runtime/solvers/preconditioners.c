#include "runtime/solvers/preconditioners.h"

#include <stdio.h>

#include "core/guess.h"
#include "kernels/operations/solve.h"
#include "kernels/registry.h"
#include "runtime/selector/options.h"
#include "runtime/solvers/chebyshev.h"
#include "runtime/solvers/jacobi.h"

/* A descriptor's `run`. `how` starts with the options of ILU(0), or of IC(0) for a Hermitian A. */
typedef void describing(const int *parameters, spt_inversion *how);
#define DESCRIBE(function) SPT_RUN_AS(describing, function)

/* Every kind with parameters has this one last. */
#define F32_AXIS SPT_AXIS("f32", 0, 0, 1)

enum { SIZE };
enum { MULTICOLOUR, STEPS, FILL, SWEEPS };

#define MULTICOLOUR_AXIS SPT_AXIS("multicolour", 0, 0, 1)
#define STEPS_AXIS SPT_AXIS("steps", 0, 0, 1, 2, 3, 4, 5, 6, 7, 8)
#define FACTOR_AXES                                                                                \
    SPT_AXIS("fill", 0, 0, 1, 2, 3, 4), SPT_AXIS("sweeps", 0, 0, 1, 2, 3, 4, 5, 6, 7, 8), F32_AXIS
#define FACTOR_SWEEP SPT_SWEEP("", "f32=1", "multicolour=1", "steps=3", "fill=1")

static void none(const int *parameters, spt_inversion *how) { (void)parameters, (void)how; }

static void block_jacobi(const int *parameters, spt_inversion *how) {
    how->invert = spt_invert_blocks;
    how->size = (int)spt_max(parameters[SIZE], 1); /* Jacobi has no parameter */
}

static void chebyshev(const int *parameters, spt_inversion *how) {
    how->invert = spt_invert_by_chebyshev;
    how->size = parameters[SIZE];
}

static void describe_solves(const int *parameters, spt_inversion *how) {
    how->invert = spt_invert_factors;
    how->options.ordering = parameters[MULTICOLOUR] ? SPT_MULTICOLOUR_ORDER : SPT_NATURAL_ORDER;
    how->options.steps = parameters[STEPS];
    how->options.method = parameters[STEPS] > 0 ? SPT_INVERSE_JACOBI : SPT_INVERSE_EXACT;
}

static void describe_factors(const int *parameters, spt_inversion *how) {
    describe_solves(parameters, how);
    how->options.fill_level = parameters[FILL];
    how->options.sweeps = parameters[SWEEPS];
}

static void sgs(const int *parameters, spt_inversion *how) {
    describe_solves(parameters, how);
    how->options.kind = SPT_ILU;
    how->is_gauss_seidel = true;
}

static void ilu0(const int *parameters, spt_inversion *how) {
    describe_factors(parameters, how);
    how->options.kind = SPT_ILU;
}

static void ic0(const int *parameters, spt_inversion *how) {
    describe_factors(parameters, how);
    how->options.kind = SPT_IC;
}

static void isai(const int *parameters, spt_inversion *how) {
    describe_factors(parameters, how);
    how->options.method = SPT_INVERSE_ISAI;
}

#define KIND(on, word, function, text, ...)                                                        \
    {.name = (word),                                                                               \
     .format = (word),                                                                             \
     .summary = (text),                                                                            \
     .op = SPT_SOLVE,                                                                              \
     .device = (on),                                                                               \
     .flags = SPT_KERNEL_AXIS_BY_AXIS,                                                             \
     .run = DESCRIBE(function),                                                                    \
     __VA_ARGS__}

#define KINDS(on)                                                                                  \
    {KIND(on, "none", none, "no preconditioner", ),                                                \
     KIND(on, "jacobi", block_jacobi, "the inverse of the diagonal", ),                            \
     KIND(on, "block-jacobi", block_jacobi, "the inverses of blocks of neighbouring rows",         \
          .axes = {SPT_AXIS("block_size", 4, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15,    \
                            16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32),   \
                   F32_AXIS},                                                                      \
          .sweep = SPT_SWEEP("", "block_size=3", "block_size=6")),                                 \
     KIND(on, "chebyshev", chebyshev, "a polynomial in the Jacobi-scaled matrix",                  \
          .axes = {SPT_AXIS("degree", 3, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12), F32_AXIS},           \
          .sweep = SPT_SWEEP("degree=2", "", "degree=5", "f32=1")),                                \
     KIND(on, "sgs", sgs, "a forward and a backward Gauss-Seidel sweep",                           \
          .axes = {MULTICOLOUR_AXIS, STEPS_AXIS, F32_AXIS},                                        \
          .sweep = SPT_SWEEP("", "multicolour=1")),                                                \
     KIND(on, "ilu0", ilu0, "incomplete LU factors",                                               \
          .axes = {MULTICOLOUR_AXIS, STEPS_AXIS, FACTOR_AXES}, .sweep = FACTOR_SWEEP),             \
     KIND(on, "ic0", ic0, "incomplete Cholesky factors",                                           \
          .axes = {MULTICOLOUR_AXIS, STEPS_AXIS, FACTOR_AXES}, .sweep = FACTOR_SWEEP),             \
     KIND(on, "isai", isai, "sparse approximate inverses of incomplete factors",                   \
          .axes = {MULTICOLOUR_AXIS, SPT_AXIS("power", 1, 1, 2, 3), FACTOR_AXES},                  \
          .sweep = SPT_SWEEP("", "f32=1", "power=2"))}

static const spt_kernel on_cpu[] = KINDS(SPT_CPU);
static const spt_kernel on_gpu[] = KINDS(SPT_CUDA);

const spt_kernel *spt_preconditioner_at(spt_device_kind device, int at) {
    return at < SPT_COUNT(on_cpu) ? &(device == SPT_CPU ? on_cpu : on_gpu)[at] : NULL;
}

spt_status spt_preconditioner_parse(const char *text, spt_device_kind device,
                                    spt_variant *variant) {
    const size_t length = strcspn(text, ":");
    char known[128] = "";
    spt_guess guess = {.typed = text};
    const spt_kernel *kind = NULL;
    for (int at = 0; (kind = spt_preconditioner_at(device, at)) != NULL; at++) {
        if (strlen(kind->name) == length && strncmp(text, kind->name, length) == 0) {
            SPT_CHECK(spt_variant_of(kind, text + length + (text[length] == ':'), variant) ==
                          SPT_OK,
                      SPT_ERROR_INVALID, "preconditioner '%s': %s", text, spt_last_error());
            return SPT_OK;
        }
        const size_t used = strlen(known);
        (void)snprintf(known + used, sizeof known - used, "%s, ", kind->name);
        spt_consider(&guess, kind->name);
    }
    return SPT_FAIL(SPT_ERROR_INVALID, "no preconditioner '%.*s'; use %sor in a solve auto%s",
                    (int)length, text, known, spt_hint_of(&guess).text);
}

spt_inversion spt_inversion_of(const spt_variant *variant, bool is_hermitian) {
    const int axes = spt_axis_count(variant->kernel);
    const bool is_f32 = axes > 0 && variant->parameters[axes - 1] != 0;
    spt_inversion how = {.name = *variant,
                         .storage = is_f32 ? SPT_STORE_F32 : SPT_STORE_AS_GIVEN,
                         .options = SPT_INVERSE_OPTIONS_INIT};
    how.options.kind = is_hermitian ? SPT_IC : SPT_ILU;
    ((describing *)variant->kernel->run)(variant->parameters, &how);
    return how;
}

/* Cheapest first. A name that this build lacks is passed over. */
static void add_entry(const spt_profile_entry *entry, spt_device_kind device,
                      int64_t expected_solves, spt_preconditioner_list *list) {
    const spt_options options = {.expected_calls = expected_solves};
    double costs[SPT_MAX_CANDIDATES];
    for (int at = 0; at < entry->count && list->count < SPT_MAX_CANDIDATES; at++) {
        const double cost = spt_options_cost(&options, &entry->candidates[at]);
        spt_variant variant;
        if (spt_preconditioner_parse(entry->candidates[at].name.text, device, &variant) != SPT_OK) {
            continue;
        }
        int place = list->count++;
        for (; place > 0 && costs[place - 1] > cost; place--) {
            costs[place] = costs[place - 1];
            list->variants[place] = list->variants[place - 1];
        }
        costs[place] = cost;
        list->variants[place] = variant;
    }
}

spt_status spt_list_preconditioners(const spt_problem *problem, const spt_profile *profile,
                                    int64_t expected_solves, spt_preconditioner_list *list) {
    const spt_device_kind device = problem->device->kind;
    list->count = 0;
    if (profile != NULL && profile->count > 0) {
        spt_fingerprint fingerprint;
        SPT_TRY(spt_sorted_fingerprint_of(problem->device, &problem->matrix, &fingerprint));
        const spt_profile_entry *entry = spt_profile_find(profile, fingerprint, problem);
        if (entry != NULL) {
            add_entry(entry, device, expected_solves, list);
        }
    }
    list->is_tuned = list->count > 0;
    /* Many unsymmetric systems are out of Jacobi's reach. CG converges with it, and sets up in no
     * time. LOBPCG's iterations cost so much that factors pay, or on a GPU, where their solves
     * wait, a polynomial. */
    const spt_method method = (spt_method)problem->arguments.values[SPT_METHOD_ARGUMENT];
    const char *name = method != SPT_LOBPCG ? "ilu0"
                       : device == SPT_CPU  ? "ic0"
                                            : "chebyshev:degree=9,f32=1";
    return method != SPT_CG ? spt_preconditioner_parse(name, device, &list->variants[list->count++])
                            : SPT_OK;
}
