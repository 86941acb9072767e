#include "kernels/syncfree/solve.h"

#include "kernels/common/product.cuh"
#include "kernels/syncfree/polling.cuh"

namespace spt {
namespace {

template <class T> struct Operands {
    T alpha;
    bool scales; // a complex 1 would turn Inf into NaN
    const T *values;
    const T *b;
    T *x;
};

template <class T> struct Unknowns {
    T *own; // the task's, in shared memory; own[-1] is 0
    T *all;
    T *next; // the next solve's
    int32_t first;
};

// A lane's slots in up to SPT_SLICE_STEPS steps. The time from a level to the next is that of the
// instructions after the last wait, so all that can be done earlier is.
template <class T> struct Steps {
    int32_t places[SPT_SLICE_STEPS];
    T terms[SPT_SLICE_STEPS];
    T x[SPT_SLICE_STEPS];

    // `left` counts the slots from this one to the slice's end. The loads have no condition, so
    // that they start together; the arrays are padded for that.
    __device__ void load(const int32_t *reads, const T *values, int lanes, int32_t left) {
#pragma unroll
        for (int i = 0; i < SPT_SLICE_STEPS; i++) {
            const int slot = i * lanes;
            places[i] = __ldg(reads + slot);
            terms[i] = read_only(values + slot);
        }
#pragma unroll
        for (int i = 0; i < SPT_SLICE_STEPS; i++) {
            places[i] = i * lanes < left ? places[i] : -1;
            terms[i] = i * lanes < left ? terms[i] : T{};
        }
    }

    __device__ bool must_wait() const {
        bool waits = false;
#pragma unroll
        for (const T &unknown : x) {
            waits |= is_unwritten(unknown);
        }
        return __any_sync(ALL_LANES, waits) != 0;
    }

    __device__ bool is_earlier(int i, const Unknowns<T> &known) const {
        return static_cast<uint32_t>(places[i]) < static_cast<uint32_t>(known.first);
    }

    __device__ T subtracted_from(T rest) const {
        return (rest - terms[0] * x[0] - terms[1] * x[1]) - (terms[2] * x[2] + terms[3] * x[3]);
    }

    // Subtracts the terms of earlier tasks, and leaves those of its own. Waits for the gate too.
    __device__ T take_earlier(T rest, const Unknowns<T> &known, int32_t gate) {
#pragma unroll
        for (int i = 0; i < SPT_SLICE_STEPS; i++) {
            x[i] = T{};
            if (is_earlier(i, known)) {
                x[i] = peek(known.all + places[i]);
            }
        }
        if (gate >= known.first) {
            await(known.own + (gate - known.first));
        } else if (gate >= 0 && must_wait()) {
            await(known.all + gate);
        }
        while (must_wait()) {
#pragma unroll
            for (int i = 0; i < SPT_SLICE_STEPS; i++) {
                if (is_unwritten(x[i])) {
                    x[i] = peek(known.all + places[i]);
                }
            }
        }
#pragma unroll
        for (int i = 0; i < SPT_SLICE_STEPS; i++) {
            if (is_earlier(i, known)) {
                rest = rest - terms[i] * x[i];
                terms[i] = T{};
            }
            places[i] = max(places[i] - known.first, -1);
        }
        return rest;
    }

    __device__ T take_own(T rest, const Unknowns<T> &known) {
        do {
#pragma unroll
            for (int i = 0; i < SPT_SLICE_STEPS; i++) {
                x[i] = peek(known.own + places[i]);
            }
        } while (must_wait());
        return subtracted_from(rest);
    }
};

// The sum over each row's lanes, in its first. No row has more than Widest.
template <int Widest, class T> __device__ T row_sum(T value, int width) {
#pragma unroll
    for (int distance = Widest / 2; distance > 0; distance /= 2) {
        const T above = from_above(value, distance);
        if (distance < width) {
            value += above;
        }
    }
    return value;
}

// Calls `run` with that power of two as a constant.
template <int Widest = 1, class F> __device__ void with_widest(uint32_t ends, F run) {
    if constexpr (Widest < WARP) {
        if ((ends >> (Widest - 1) & 1U) == 0) {
            with_widest<2 * Widest>(ends, run);
            return;
        }
    }
    run(std::integral_constant<int, Widest>{});
}

template <class T>
__device__ void solve_slice(const spt_syncfree_layout &a, const Operands<T> &o,
                            const Unknowns<T> &known, bool divides, spt_level_slice slice,
                            int32_t end) {
    const spt_slice_lane lane = spt_lane_of(slice, lane_index());
    const bool is_head = lane.rank == 0 && lane.width > 0;
    const int32_t place = lane.width > 0 ? lane.place : slice.place;
    const int32_t own_end = lane.width > 0 ? end - lane_index() : 0;
    const auto load_from = [&](Steps<T> &steps, int32_t slot) {
        steps.load(a.reads + slot + lane_index(), o.values + slot + lane_index(), lane.lanes,
                   own_end - slot);
    };
    Steps<T> steps;
    const int32_t row = __ldg(a.order + place);
    const T diagonal =
        a.diagonal != nullptr ? read_only(static_cast<const T *>(a.diagonal) + place) : T{1};
    load_from(steps, slice.slot);
    const T b = load_if<Load::operand>(o.b + row, is_head, T{}, 0);
    T rest = steps.take_earlier(T{}, known, slice.gate);
    rest += o.scales && is_head ? o.alpha * b : b;
#pragma unroll 1
    for (int32_t slot = slice.slot + SPT_SLICE_STEPS * WARP; slot < end;
         slot += SPT_SLICE_STEPS * WARP) {
        rest = steps.take_own(rest, known);
        load_from(steps, slot);
        rest = steps.take_earlier(rest, known, -1);
    }
    T x;
    T *own = known.own + (place - known.first);
    const auto finish = [&](T found) {
        x = as_written(found);
        if (is_head) {
            publish(own, x);
        }
    };
    if (divides) {
        finish(quotient(row_sum<WARP>(steps.take_own(rest, known), lane.width), diagonal));
    } else {
        with_widest(slice.ends, [&](auto widest) {
            const T sum = row_sum<decltype(widest)::value>(steps.take_own(rest, known), lane.width);
            finish(IS_COMPLEX<T> && a.diagonal == nullptr ? sum : sum * diagonal);
        });
    }
    if (is_head && a.tasks > 1) {
        publish(known.all + place, x);
        known.next[place] = unwritten<T>();
    }
    if (is_head) {
        o.x[row] = x;
    }
}

// A warp takes its slices in order, so the task's first unsolved one is always being worked on.
template <class T>
__global__ void __launch_bounds__(1024) solve(const spt_syncfree_layout a, const Operands<T> o) {
    T *own = shared_array<T>() + 1;
#pragma unroll 1
    for (auto i = static_cast<int32_t>(threadIdx.x) - 1; i < a.task_rows; i += a.threads) {
        own[i] = i < 0 ? T{} : unwritten<T>();
    }
    const bool divides = a.diagonal != nullptr && *a.divides != 0;
    const auto tasks = static_cast<uint32_t>(a.tasks);
    const uint32_t ticket = take_ticket(a.counter, tasks > 1 ? 2 * tasks - 1 : 0,
                                        reinterpret_cast<uint32_t *>(own + a.task_rows));
    const bool is_second = ticket >= tasks;
    const int32_t *task = a.task_ptr + (is_second ? ticket - tasks : ticket);
    const int32_t end = task[1];
    T *copies = static_cast<T *>(a.unknowns);
    const Unknowns<T> known{own, copies + (is_second ? a.rows : 0),
                            copies + (is_second ? 0 : a.rows), a.slices[task[0]].place};
    int32_t at = min(task[0] + warp_of(static_cast<int32_t>(threadIdx.x)), end);
    spt_level_slice next = a.slices[at];
    int32_t next_end = a.slices[min(at + 1, end)].slot;
    while (at < end) {
        const spt_level_slice slice = next;
        const int32_t slice_end = next_end;
        at = min(at + warps_per_block(), end);
        next = a.slices[at];
        next_end = a.slices[min(at + 1, end)].slot;
        solve_slice(a, o, known, divides, slice, slice_end);
    }
}

} // namespace
} // namespace spt

spt_status spt_syncfree_solve_cuda(spt_instance *instance, const spt_operands *operands) {
    const auto &a = spt::layout_of<spt_syncfree_layout>(instance);
    const spt_value_type type = instance->types.vector;
    return spt::with_value_type(type, [&](auto zero) {
        using T = decltype(zero);
        spt::Operands<T> o{zero, !spt_scalar_is(type, operands->alpha, 1),
                           static_cast<const T *>(instance->values.array),
                           static_cast<const T *>(operands->x), static_cast<T *>(operands->y)};
        memcpy(&o.alpha, operands->alpha, sizeof(T));
        return spt::launch(instance->device, spt::solve<T>,
                           {a.tasks, a.threads, static_cast<size_t>(spt_task_bytes(&a, type))}, a,
                           o);
    });
}

spt_status spt_syncfree_allow_cuda(const spt_instance *instance) {
    return spt::with_value_type(instance->types.vector, [&](auto zero) {
        return spt::allow_all_shared_memory(instance->device, spt::solve<decltype(zero)>);
    });
}
