// Lists a group's diagonals by merging its sorted rows: a warp for each group, a lane for each row.
#include "core/launch.cuh"
#include "kernels/codes/dictionary.h"
#include "kernels/common/values.h"
#include "kernels/common/warp.cuh"
#include "kernels/hdia/hdia.h"

namespace spt {
namespace {

constexpr int32_t NO_OFFSET = INT32_MAX;

// A position in one row, and the diagonal there.
struct Cursor {
    int32_t row;
    int32_t entry;
    int32_t end;
    int32_t offset;

    __device__ void look(const spt_pattern &pattern) {
        offset = entry < end ? pattern.col_idx[entry] - row : NO_OFFSET;
    }

    // Passes the entries on this diagonal, repeats too, giving them `slot`.
    __device__ void pass(const spt_pattern &pattern, int32_t diagonal, bool listing,
                         const spt_values &map, int32_t slot) {
        while (offset == diagonal) {
            if (listing) {
                spt_note_slot(&map, static_cast<int32_t>(spt_origin_of(&pattern, entry)), slot);
            }
            entry++;
            look(pattern);
        }
    }
};

template <int Rows> __device__ int32_t lowest_offset(const Cursor (&cursors)[Rows]) {
    int32_t lowest = NO_OFFSET;
#pragma unroll
    for (int i = 0; i < Rows; i++) {
        lowest = min(lowest, cursors[i].offset);
    }
#pragma unroll
    for (int distance = WARP / 2; distance > 0; distance /= 2) {
        lowest = min(lowest, __shfl_xor_sync(ALL_LANES, lowest, distance));
    }
    return lowest;
}

// Those of the lanes whose entry has the same value as the first one's.
__device__ unsigned lanes_like_first(unsigned lanes, const Cursor &cursor,
                                     const spt_pattern &pattern, const spt_matrix &paired) {
    const int32_t first = from_lane(cursor.entry, __ffs(static_cast<int>(lanes)) - 1);
    const auto bits = [&](int32_t e) {
        return spt_bits_at(paired.values, spt_origin_of(&pattern, e), spt_value_bytes(paired.type));
    };
    return lanes_where((lanes >> lane_index() & 1) != 0 &&
                       spt_same_bits(bits(cursor.entry), bits(first)));
}

template <int Rows>
__global__ void walk(spt_hdia_layout a, spt_pattern pattern, spt_matrix paired, bool listing,
                     spt_values map) {
    const auto group = static_cast<int32_t>(thread_index() / WARP);
    if (group >= a.groups) {
        return;
    }
    Cursor cursors[Rows];
#pragma unroll
    for (int i = 0; i < Rows; i++) {
        const int32_t row = (group * Rows + i) * WARP + lane_index();
        cursors[i] = {row, pattern.row_ptr[min(row, pattern.rows)],
                      pattern.row_ptr[min(row + 1, pattern.rows)], 0};
        cursors[i].look(pattern);
    }
    const bool packed = a.value_ptr != nullptr;
    const int32_t first = listing ? a.dia.group_ptr[group] : 0;
    int32_t values = listing && packed ? a.value_ptr[group] : 0;
    int32_t d = first;
    for (; d - first <= SPT_HDIA_MAX_DIAGONALS; d++) {
        const int32_t offset = lowest_offset(cursors);
        if (offset == NO_OFFSET) {
            break;
        }
        unsigned mask = lanes_where(cursors[0].offset == offset);
        if (Rows == 1 && paired.values != nullptr) {
            mask = lanes_like_first(mask, cursors[0], pattern, paired);
        }
        if (listing && lane_index() == 0) {
            if (packed) {
                a.masked[d] = {offset, mask};
            } else {
                a.dia.offsets[d] = offset;
            }
        }
#pragma unroll
        for (int i = 0; i < Rows; i++) {
            if (Rows > 1 || (mask >> lane_index() & 1) != 0) {
                cursors[i].pass(pattern, offset, listing, map,
                                packed ? values + __popc(mask & lanes_below())
                                       : (d * Rows + i) * WARP + lane_index());
            }
        }
        values += __popc(mask);
    }
    if (!listing && lane_index() == 0) {
        a.dia.group_ptr[group] = d > SPT_HDIA_MAX_DIAGONALS ? INT32_MAX : d;
        if (packed) {
            a.value_ptr[group] = values;
        }
    }
}

} // namespace
} // namespace spt

spt_status spt_hdia_walk_cuda(spt_device *device, const spt_hdia_layout *layout,
                              const spt_pattern *pattern, const spt_matrix *paired,
                              const spt_values *values) {
    using namespace spt;
    auto *kernel = layout->dia.pitch == WARP ? walk<1> : walk<2>;
    return launch(device, layout->dia.pitch == SPT_HDIA_MAX_HACK ? walk<4> : kernel,
                  grid_for(int64_t{layout->groups} * WARP, 128), *layout, *pattern,
                  paired != nullptr ? *paired : spt_matrix{}, values != nullptr,
                  values != nullptr ? *values : spt_values{});
}
