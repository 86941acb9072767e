// The kernel of all operations that stream through their vectors, unless those are short.
//
// A block takes tiles, in which each thread has a few packs of 16 bytes, all loaded before the
// first is used. Which thread gets an element depends on the length and the grid alone, not on
// alignment, and the last block to arrive joins the totals in a fixed order: so reductions repeat
// exactly.
#include "kernels/common/product.cuh"
#include "kernels/vector/formulas.cuh"
#include "kernels/vector/join.cuh"
#include "kernels/vector/short.cuh"

namespace spt::vector {
namespace {

constexpr int PACK_BYTES = 16;
constexpr int RESIDENT_THREADS = 1024; // on a multiprocessor, whatever the formula
constexpr int MAX_BLOCKS = 1 << 22;    // for one vector

// Multiprocessors get unequal shares of the bandwidth. Further waves of blocks let the faster take
// more of a long reduction, but each block ends with a join.
constexpr int TILES_IN_A_WAVE = 8;
constexpr int MAX_WAVES = 6;

// One block gets through this many tiles sooner than several blocks could meet.
constexpr int TILES_FOR_ONE_BLOCK = 3;

template <class T> constexpr int PACK = PACK_BYTES / sizeof(T);
template <class T> struct alignas(PACK_BYTES) Pack {
    T at[PACK<T>];
};

// One instruction. The compiler splits a plain store, to share code with those of single elements.
template <class T> __device__ void store_pack(Pack<T> *to, const Pack<T> &pack) {
#if SPT_ARCH > 0
    int4 words;
    memcpy(&words, &pack, sizeof words);
    asm volatile("st.global.v4.b32 [%0], {%1, %2, %3, %4};" ::"l"(to), "r"(words.x), "r"(words.y),
                 "r"(words.z), "r"(words.w)
                 : "memory");
#else
    *to = pack;
#endif
}

// The packs that a thread has of each operand: at least 64 bytes in flight.
template <class F> constexpr int DEPTH = F::INPUTS < 2 ? 4 : 2;

template <class T> struct Stream {
    Scalar<T> scalars[SPT_VECTOR_SCALARS];
    const T *inputs[SPT_VECTOR_INPUTS];
    T *outputs[SPT_VECTOR_OUTPUTS];
    int64_t input_pitch[SPT_VECTOR_INPUTS];
    int64_t pitch;
    int64_t length;
    unsigned gates[SPT_VECTOR_INPUTS];
    unsigned count; // the vectors take turns among the blocks, so that they share a y in L2
    bool aligned;
    Real<T> sign;
    Real<T> *result;
    spt_vector_scratch *scratch;
};

// One thread's share of one tile of one operand. `left` counts the elements from its first on.
template <class T, int Depth> struct Share {
    Pack<T> packs[Depth];

    __device__ void load_whole(const T *from) {
#pragma unroll
        for (int d = 0; d < Depth; d++) {
            packs[d] = reinterpret_cast<const Pack<T> *>(from)[size_t{blockDim.x} * d];
        }
    }
    __device__ void store_whole(T *to) const {
#pragma unroll
        for (int d = 0; d < Depth; d++) {
            store_pack(reinterpret_cast<Pack<T> *>(to) + size_t{blockDim.x} * d, packs[d]);
        }
    }
    __device__ void load_some(const T *from, int left) {
#pragma unroll
        for (int i = 0; i < Depth * PACK<T>; i++) {
            if (offset(i) < left) {
                packs[i / PACK<T>].at[i % PACK<T>] = from[offset(i)];
            }
        }
    }
    __device__ void store_some(T *to, int left) const {
#pragma unroll
        for (int i = 0; i < Depth * PACK<T>; i++) {
            if (offset(i) < left) {
                to[offset(i)] = packs[i / PACK<T>].at[i % PACK<T>];
            }
        }
    }
    static __device__ int offset(int i) {
        return i / PACK<T> * PACK<T> * static_cast<int>(blockDim.x) + i % PACK<T>;
    }
};

template <class F, class T>
__device__ void run_tile(const Stream<T> &s, Element<T> &e, unsigned zeros, unsigned vector,
                         int64_t first) {
    using Mine = Share<T, DEPTH<F>>;
    constexpr int ELEMENTS = DEPTH<F> * PACK<T>;
    const int left = static_cast<int>(spt_min(s.length - first, INT32_MAX));
    const bool whole = s.aligned && Mine::offset(ELEMENTS - 1) < left;
    Mine in[SPT_VECTOR_INPUTS]{};
    Mine out[SPT_VECTOR_OUTPUTS];
    const auto is_read = [&](int k) { return F::SCALARS == 0 || (zeros & s.gates[k]) == 0; };
    if (whole) {
#pragma unroll
        for (int k = 0; k != F::INPUTS; k++) {
            if (is_read(k)) {
                in[k].load_whole(s.inputs[k] + vector * s.input_pitch[k] + first);
            }
        }
    } else {
#pragma unroll
        for (int k = 0; k != F::INPUTS; k++) {
            in[k].load_some(s.inputs[k] + vector * s.input_pitch[k] + first, is_read(k) ? left : 0);
        }
    }
#pragma unroll
    for (int i = 0; i < ELEMENTS; i++) {
#pragma unroll
        for (int k = 0; k != F::INPUTS; k++) {
            e.in[k] = in[k].packs[i / PACK<T>].at[i % PACK<T>];
        }
        F::apply(e);
#pragma unroll
        for (int k = 0; k != F::OUTPUTS; k++) {
            out[k].packs[i / PACK<T>].at[i % PACK<T>] = e.out[k];
        }
    }
#pragma unroll
    for (int k = 0; k != F::OUTPUTS; k++) {
        T *to = s.outputs[k] + vector * s.pitch + first;
        if (whole) {
            out[k].store_whole(to);
        } else {
            out[k].store_some(to, left);
        }
    }
}

template <class F>
__global__ void __launch_bounds__(MAX_THREADS, RESIDENT_THREADS / MAX_THREADS)
    run_stream(const Stream<typename F::Value> s, const unsigned blocks) {
    using T = typename F::Value;
    const unsigned block = s.count == 1 ? blockIdx.x : blockIdx.x / s.count;
    const unsigned vector = blockIdx.x - block * s.count;
    const int64_t tile = int64_t{DEPTH<F>} * PACK<T> * blockDim.x;
    Element<T> e{};
    e.sign = s.sign;
    unsigned zeros = 1U << SPT_VECTOR_SCALARS;
    await_operands();
#pragma unroll
    for (int i = 0; i != F::SCALARS; i++) {
        e.c[i] = s.scalars[i].get();
        zeros |= is_zero(e.c[i]) ? 1U << i : 0;
    }
#pragma unroll 1
    for (int64_t first = block * tile + threadIdx.x * PACK<T>; first < s.length;
         first += blocks * tile) {
        run_tile<F>(s, e, zeros, vector, first);
    }
    if constexpr (F::PARTS > 0) {
        if (join_grid<F>(e.total, s.scratch, vector, block, blocks)) {
            F::finish(e.total, s.result + vector * F::RESULT_PARTS);
        }
    }
}

template <class F, class T>
spt_status launch_short(spt_device *device, const Stream<T> &s, int threads) {
    Short<T> few{{}, {}, static_cast<uint32_t>(s.length), {}};
    unsigned zeros = 1U << SPT_VECTOR_SCALARS;
    for (int k = 0; k != F::SCALARS; k++) {
        few.scalars[k] = s.scalars[k].value;
        zeros |= is_zero(few.scalars[k]) ? 1U << k : 0;
    }
    for (int k = 0; k != F::INPUTS; k++) {
        few.inputs[k] = (zeros & s.gates[k]) == 0 ? s.inputs[k] : nullptr;
    }
    std::copy_n(s.outputs, F::OUTPUTS, few.outputs);
    return launch(device, run_short<F>, Grid{spt_ceil_div(s.length, threads), threads, 0, true},
                  few);
}

template <class T> Stream<T> stream_of(const spt_vector_call *call, spt_vector_scratch *scratch) {
    const spt_vector_form *form = spt_vector_form_of(call->op);
    Stream<T> s{};
    uintptr_t bits = call->shape.count > 1 ? call->shape.pitch * sizeof(T) : 0;
    for (int i = 0; i < SPT_VECTOR_SCALARS; i++) {
        s.scalars[i] = scalar_of<T>(call, i);
    }
    for (int i = 0; i < SPT_VECTOR_INPUTS; i++) {
        s.inputs[i] = static_cast<const T *>(call->inputs[i]);
        s.input_pitch[i] = spt_vector_pitch(call, i);
        s.gates[i] = form->inputs[i] != nullptr ? form->gates[i] : ~0U;
        bits |= reinterpret_cast<uintptr_t>(call->inputs[i]);
    }
    for (int i = 0; i < SPT_VECTOR_OUTPUTS; i++) {
        s.outputs[i] = static_cast<T *>(call->outputs[i]);
        bits |= reinterpret_cast<uintptr_t>(call->outputs[i]);
    }
    s.pitch = call->shape.pitch;
    s.length = call->shape.length;
    s.count = static_cast<unsigned>(call->shape.count);
    s.aligned = bits % PACK_BYTES == 0;
    s.sign = call->op == SPT_VECTOR_DOT ? 1 : -1;
    s.result = static_cast<Real<T> *>(call->result);
    s.scratch = scratch;
    return s;
}

// A block for each tile; but a reduction has a few waves of as many blocks as run at once.
template <class F, class T>
spt_status launch_stream(spt_device *device, const Stream<T> &s, int threads) {
    const int64_t tiles = spt_ceil_div(s.length, int64_t{DEPTH<F>} * PACK<T> * threads);
    int64_t blocks = spt_min(tiles, MAX_BLOCKS);
    if constexpr (F::PARTS > 0) {
        const int64_t resident = int64_t{device->processors} * RESIDENT_THREADS / threads;
        const int64_t waves =
            spt_max(spt_min(tiles * s.count / (resident * TILES_IN_A_WAVE), MAX_WAVES), 1);
        const int64_t limit = spt_max(spt_min(resident * waves, SPT_VECTOR_BLOCKS) / s.count, 1);
        blocks = tiles <= TILES_FOR_ONE_BLOCK ? 1 : spt_min(tiles, limit);
    } else if (s.length <= SPT_VECTOR_SHORT && s.count == 1 && s.scalars[0].on_device == nullptr) {
        return launch_short<F>(device, s, threads);
    }
    return launch(device, run_stream<F>, Grid{blocks * s.count, threads, 0, true}, s,
                  static_cast<unsigned>(blocks));
}

template <class T>
spt_status launch_op(spt_device *device, spt_vector_op op, const Stream<T> &s, int threads) {
    switch (op) {
    case SPT_VECTOR_NRM2:
        return launch_stream<Norm<T, 0>>(device, s, threads);
    case SPT_VECTOR_AXPBY_NRM2:
        return launch_stream<Norm<T, 2>>(device, s, threads);
    case SPT_VECTOR_ASUM:
        return launch_stream<Asum<T>>(device, s, threads);
    case SPT_VECTOR_AMAX:
        return launch_stream<Amax<T>>(device, s, threads);
    case SPT_VECTOR_SCAL:
        return launch_stream<Linear<T, 1>>(device, s, threads);
    case SPT_VECTOR_AXPBY:
        return launch_stream<Linear<T, 2>>(device, s, threads);
    case SPT_VECTOR_AXPBYPCZ:
        return launch_stream<Linear<T, 3>>(device, s, threads);
    case SPT_VECTOR_ABS:
        return launch_stream<Abs<T>>(device, s, threads);
    case SPT_VECTOR_AXY:
    case SPT_VECTOR_AXYPBZ:
        return launch_stream<Axypbz<T>>(device, s, threads);
    case SPT_VECTOR_ABGDXYZ:
        return launch_stream<Abgdxyz<T>>(device, s, threads);
    case SPT_VECTOR_AXPY_ZPBX:
        return launch_stream<AxpyZpbx<T>>(device, s, threads);
    case SPT_VECTOR_AXY_DOTC:
        return launch_stream<AxyDotc<T>>(device, s, threads);
    case SPT_VECTOR_FILL:
        return launch_stream<Fill<T>>(device, s, threads);
    default:
        return launch_stream<Dot<T>>(device, s, threads);
    }
}

} // namespace
} // namespace spt::vector

spt_status spt_vector_stream_cuda(spt_device *device, const spt_vector_call *call, int threads,
                                  spt_vector_scratch *scratch) {
    using namespace spt::vector;
    return spt::with_value_type(call->shape.value_type, [&](auto zero) {
        return launch_op(device, call->op, stream_of<decltype(zero)>(call, scratch), threads);
    });
}
