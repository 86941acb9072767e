#include "core/launch.cuh"
#include "kernels/codes/encode.h"
#include "kernels/common/types.cuh"
#include "kernels/common/warp.cuh"

namespace spt {
namespace {

constexpr int MAX_ROUNDS = 64;

// Marks a place in the index that a thread has claimed for its value in this round.
constexpr uint32_t CLAIMED = 1U << 31;

constexpr int ENCODING_THREADS = 256;
constexpr int ENCODING_BLOCKS_PER_PROCESSOR = 8;

template <class T> __device__ spt_bits bits_of(T value) {
    return spt_bits_at(&value, 0, sizeof value);
}

template <class T> __device__ bool are_same(T a, T b) {
    return spt_same_bits(bits_of(a), bits_of(b));
}

template <class T> __device__ uint32_t first_place(T value) {
    return (spt_hash_bits(bits_of(value)) >> 40) % SPT_DICTIONARY_PLACES;
}

// UINT32_MAX if the dictionary lacks it.
template <class T> __device__ uint32_t find_code(const spt_encoder &e, T value) {
    if (is_fill(value)) {
        return 0;
    }
    for (uint32_t at = first_place(value);; at = (at + 1) % SPT_DICTIONARY_PLACES) {
        const uint32_t code = e.index[at];
        if (code == 0 || are_same(static_cast<const T *>(e.dictionary)[code], value)) {
            return code != 0 ? code : UINT32_MAX;
        }
    }
}

// The place of this thread's value, which the dictionary lacks. Of the threads that drew the same
// value, the first ends up in it.
template <class T> __device__ uint32_t *claim_place(const spt_encoder &e, const T *drawn) {
    const T value = drawn[threadIdx.x];
    for (uint32_t at = first_place(value);; at = (at + 1) % SPT_DICTIONARY_PLACES) {
        const uint32_t holder = atomicCAS(&e.index[at], 0, CLAIMED | threadIdx.x);
        if (holder == 0 || (holder >= CLAIMED && are_same(drawn[holder - CLAIMED], value))) {
            atomicMin(&e.index[at], CLAIMED | threadIdx.x);
            return &e.index[at];
        }
    }
}

// Adds each thread's value, with new codes from `count` in the order of the threads. So common
// values tend to come first. Gives how many were new.
template <class T> __device__ int learn_round(const spt_encoder &e, T value, int count) {
    __shared__ T drawn[SPT_LEARNING_ROUND];
    __shared__ int new_in_warp[SPT_LEARNING_ROUND / WARP];
    const bool is_missing = find_code(e, value) == UINT32_MAX;
    drawn[threadIdx.x] = value;
    __syncthreads();
    uint32_t *place = is_missing ? claim_place(e, drawn) : nullptr;
    __syncthreads();
    const bool is_new = is_missing && load_fresh(place) == (CLAIMED | threadIdx.x);
    const unsigned new_lanes = lanes_where(is_new);
    if (lane_index() == 0) {
        new_in_warp[warp_in_block()] = __popc(new_lanes);
    }
    const int added = __syncthreads_count(is_new);
    if (is_new) {
        int code = count + __popc(new_lanes & lanes_below());
        for (int warp = 0; warp < warp_in_block(); warp++) {
            code += new_in_warp[warp];
        }
        static_cast<T *>(e.dictionary)[code] = value;
        *place = code;
    }
    __syncthreads();
    return added;
}

// A value's code in its first 8 bytes, if the coding can give it.
struct Code {
    uint32_t words[2];
    bool exists;
};

template <class R> __device__ Code narrow_code(spt_coding coding, R value) {
    const uint32_t bits = spt_f32_bits(static_cast<float>(value));
    return {{coding == SPT_AS_F32 ? bits : bits >> 16, 0}, spt_narrows_exactly(coding, value)};
}

template <class R> __device__ Code narrow_code(spt_coding coding, Complex<R> value) {
    const Code re = narrow_code(coding, value.re);
    const Code im = narrow_code(coding, value.im);
    return {{coding == SPT_AS_F32 ? re.words[0] : re.words[0] | im.words[0] << 16, im.words[0]},
            re.exists && im.exists};
}

template <class T> __device__ Code code_of(const spt_encoder &e, spt_coding coding, T value) {
    if (coding == SPT_AS_BF16 || coding == SPT_AS_F32) {
        return narrow_code(coding, value);
    }
    const uint32_t code = find_code(e, value);
    return {{code, 0}, code < spt_first_escape(coding, spt_code_bytes(coding, e.type))};
}

template <class T>
__global__ void __launch_bounds__(SPT_LEARNING_ROUND)
    learn(spt_encoder e, const T *values, int64_t count) {
    const auto draw = [=](uint64_t round) {
        return values[spt_mix(round * SPT_LEARNING_ROUND + threadIdx.x) % count];
    };
    T tests[SPT_CODING_TESTS / SPT_LEARNING_ROUND];
    uint64_t round = 0;
    for (T &test : tests) {
        test = draw(round++);
    }
    for (unsigned at = threadIdx.x; at < SPT_DICTIONARY_PLACES; at += blockDim.x) {
        e.index[at] = 0;
    }
    if (threadIdx.x <= SPT_FIRST_VALUE_CODE) {
        static_cast<T *>(e.dictionary)[threadIdx.x] = T{};
    }
    __syncthreads();
    const uint32_t room = spt_first_escape(e.max_code_bytes > 1 ? SPT_CODES_16 : SPT_CODES_8, 1);
    for (uint32_t codes = SPT_FIRST_VALUE_CODE; codes < room && round < MAX_ROUNDS; round++) {
        const int added = learn_round(e, draw(round), static_cast<int>(codes));
        codes += added;
        if (added <= 1 || added > SPT_LEARNING_ROUND - SPT_MIN_REPEATS) {
            break;
        }
    }
    spt_learned_coding learned{};
    for (int at = SPT_CODES_8; at < SPT_CODINGS && learned.coding == SPT_NOT_CODED; at++) {
        const auto coding = static_cast<spt_coding>(at);
        int exceptions = 0;
        for (const T &test : tests) {
            exceptions += __syncthreads_count(!code_of(e, coding, test).exists);
        }
        if (exceptions <= SPT_MAX_TEST_EXCEPTIONS &&
            spt_code_bytes(coding, e.type) <= e.max_code_bytes) {
            learned.coding = coding;
        }
    }
    for (const T &test : tests) {
        const uint32_t code = find_code(e, test);
        learned.far_tests += __syncthreads_count(code >= SPT_NEAR_CODES);
        learned.has_second_value |= __syncthreads_or(code > SPT_FIRST_VALUE_CODE);
    }
    if (threadIdx.x == 0) {
        *e.learned = learned;
    }
}

// Lists the exceptions of a warp's group, and gives this lane's rank among them.
template <class T>
__device__ int list_exceptions(const spt_encoder &e, int64_t slot, T value, bool is_exception) {
    const unsigned lanes = lanes_where(is_exception);
    if (lanes == 0) {
        return 0;
    }
    int32_t first = 0;
    if (lane_index() == 0) {
        first = atomicAdd(&e.learned->exceptions, __popc(lanes));
        e.first_exception[slot / SPT_CODE_GROUP] = first;
    }
    const int rank = __popc(lanes & lanes_below());
    const int32_t at = from_lane(first, 0) + rank;
    if (is_exception && at < e.max_exceptions) {
        static_cast<T *>(e.exceptions)[at] = value;
    }
    return rank;
}

template <class T> __global__ void encode(spt_encoder e, const T *values, int64_t count) {
    static_assert(SPT_CODE_GROUP == WARP);
    const auto coding = static_cast<spt_coding>(e.learned->coding);
    const int bytes = spt_code_bytes(coding, e.type);
    bool has_second_value = false;
    for (int64_t slot = thread_index(); coding != SPT_NOT_CODED && slot - lane_index() < count;
         slot += int64_t{gridDim.x} * blockDim.x) {
        const T value = slot < count ? values[slot] : T{};
        Code code = code_of(e, coding, value);
        const int rank = list_exceptions(e, slot, value, !code.exists);
        code.words[0] = code.exists ? code.words[0] : spt_first_escape(coding, bytes) + rank;
        has_second_value = has_second_value || code.words[0] > SPT_FIRST_VALUE_CODE;
        if (slot >= count) {
            break;
        }
        if (bytes == 1) {
            static_cast<uint8_t *>(e.codes)[slot] = static_cast<uint8_t>(code.words[0]);
        } else if (bytes == 2) {
            static_cast<uint16_t *>(e.codes)[slot] = static_cast<uint16_t>(code.words[0]);
        } else if (bytes == 4) {
            static_cast<uint32_t *>(e.codes)[slot] = code.words[0];
        } else {
            static_cast<uint2 *>(e.codes)[slot] = {code.words[0], code.words[1]};
        }
    }
    if (has_second_value) {
        e.learned->has_second_value = 1;
    }
}

// Masked fill meets zeros, so the one value must be finite.
__global__ void set_mode(spt_encoder e, int32_t *mode) {
    const spt_learned_coding learned = *e.learned;
    const spt_number first = spt_value_get(e.type, e.dictionary, SPT_FIRST_VALUE_CODE);
    const bool has_one_value = learned.coding == SPT_CODES_8 && learned.has_second_value == 0 &&
                               e.masks_fill && isfinite(first.re) && isfinite(first.im);
    const int32_t coding = has_one_value ? SPT_ONE_VALUE : learned.coding;
    *mode = learned.exceptions <= e.max_exceptions ? coding : SPT_NOT_CODED;
}

} // namespace
} // namespace spt

using namespace spt;

spt_status spt_learn_coding_cuda(spt_device *device, const spt_encoder *encoder, const void *values,
                                 int64_t count) {
    return with_value_type(encoder->type, [&](auto zero) {
        using T = decltype(zero);
        return launch(device, learn<T>, {1, SPT_LEARNING_ROUND}, *encoder,
                      static_cast<const T *>(values), count);
    });
}

spt_status spt_encode_cuda(spt_device *device, const spt_encoder *encoder, const void *values,
                           int64_t count, int32_t *mode) {
    Grid grid = grid_for(count, ENCODING_THREADS);
    grid.blocks = spt_min(grid.blocks, int64_t{device->processors} * ENCODING_BLOCKS_PER_PROCESSOR);
    SPT_TRY(with_value_type(encoder->type, [&](auto zero) {
        using T = decltype(zero);
        return launch(device, encode<T>, grid, *encoder, static_cast<const T *>(values), count);
    }));
    return launch(device, set_mode, {1, 1}, *encoder, mode);
}
