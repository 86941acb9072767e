#include "kernels/syncfree/solve.h"

#include "kernels/common/product.cuh"
#include "kernels/syncfree/polling.cuh"
#include "kernels/syncfree/solve_build_loops.h"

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
    T *own; // the task's, in shared memory
    T *all;
    T *next; // the next solve's
    int32_t first;

    __device__ T *at(int32_t place) const {
        return place >= first ? own + (place - first) : all + place;
    }
};

// The sum over this lane's slots from `slot` on, up to SPT_SLICE_STEPS of them. `left` counts the
// slots from there to the slice's end.
template <class T>
__device__ T sum_steps(const int32_t *reads, const T *values, const Unknowns<T> &known, int lanes,
                       int32_t left, int32_t gate, int sleep) {
    int32_t places[SPT_SLICE_STEPS];
    T terms[SPT_SLICE_STEPS];
    T x[SPT_SLICE_STEPS];
    const T *from[SPT_SLICE_STEPS];
#pragma unroll
    for (int i = 0; i < SPT_SLICE_STEPS; i++) {
        const bool exists = i * lanes < left;
        places[i] = load_if<Load::operand>(reads + i * lanes, exists, -1, 0);
        terms[i] = load_if<Load::operand>(values + i * lanes, exists, T{}, 0);
    }
#pragma unroll
    for (int i = 0; i < SPT_SLICE_STEPS; i++) {
        from[i] = known.at(places[i]);
        x[i] = T{};
        if (places[i] >= 0) {
            x[i] = peek(from[i]);
        }
    }
    const auto must_wait = [&] {
        bool waits = false;
#pragma unroll
        for (const T &unknown : x) {
            waits |= is_unwritten(unknown);
        }
        return lanes_where(waits) != 0;
    };
    if (must_wait()) {
        while (gate >= 0 && is_unwritten(peek(known.at(gate)))) {
            if (sleep > 0) {
                sleep_ns(sleep);
            }
        }
        do {
#pragma unroll
            for (int i = 0; i < SPT_SLICE_STEPS; i++) {
                if (is_unwritten(x[i])) {
                    x[i] = peek(from[i]);
                }
            }
        } while (must_wait());
    }
    return (terms[0] * x[0] + terms[1] * x[1]) + (terms[2] * x[2] + terms[3] * x[3]);
}

template <class T>
__device__ void solve_slice(const spt_syncfree_layout &a, const Operands<T> &o,
                            const Unknowns<T> &known, bool divides, spt_level_slice slice,
                            int32_t end) {
    const spt_slice_lane lane = spt_lane_of(slice, lane_index());
    const bool is_head = lane.rank == 0 && lane.width > 0;
    const int32_t row = load_if<Load::operand>(a.order + lane.place, is_head, 0, 0);
    const T diagonal = load_if<Load::operand>(static_cast<const T *>(a.diagonal) + lane.place,
                                              is_head && a.diagonal != nullptr, T{}, 0);
    const T b = load_if<Load::operand>(o.b + row, is_head, T{}, 0);
    T sum{};
    for (int32_t slot = slice.slot; slot < end; slot += SPT_SLICE_STEPS * lane.lanes) {
        const int32_t own = slot + lane_index();
        sum += sum_steps(a.reads + own, o.values + own, known, lane.lanes,
                         lane.width > 0 ? end - own : 0, slice.gate, a.sleep);
    }
    for (int distance = spt_first_bit(slice.ends) / 2; distance > 0; distance /= 2) {
        const T above = from_above(sum, distance);
        if (distance < lane.width) {
            sum += above;
        }
    }
    if (is_head) {
        const T rest = (o.scales ? o.alpha * b : b) - sum;
        const T x = as_written(a.diagonal == nullptr ? rest
                               : divides             ? quotient(rest, diagonal)
                                                     : rest * diagonal);
        publish(known.own + (lane.place - known.first), x);
        if (a.tasks > 1) {
            publish(known.all + lane.place, x);
            known.next[lane.place] = unwritten<T>();
        }
        o.x[row] = x;
    }
}

// A warp takes its slices in order, so the task's first unsolved one is always being worked on.
template <class T>
__global__ void __launch_bounds__(1024) solve(const spt_syncfree_layout a, const Operands<T> o) {
    T *own = shared_array<T>();
    for (auto i = static_cast<int32_t>(threadIdx.x); i < a.task_rows; i += a.threads) {
        own[i] = unwritten<T>();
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
    int32_t at = min(task[0] + warp_in_block(), end);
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
