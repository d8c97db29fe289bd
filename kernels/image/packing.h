// These functions convert a volume of bytes to floats, or pack it into two bits a voxel. A brain's labels are
// downloaded from a GPU in the packed form.
#pragma once

#include "kernels/core/loops.h"

namespace gpuseg {

inline constexpr int kMaxPackedLabel = 3;

/// Sixteen labels pack into one word, in which bits 8i + 2j and 8i + 2j + 1 hold the label of voxel 4j + i.
struct alignas(16) SixteenLabels {
  static constexpr int kVoxels = 16;
  u32 of[4];
};

struct PackLabels {
  const u8* labels;
  i64 count;

  GPUSEG_HD u32 operator()(Int3 p) const {
    const i64 first = i64{p.x} * SixteenLabels::kVoxels;
    if (first + SixteenLabels::kVoxels <= count) {
      const SixteenLabels words = reinterpret_cast<const SixteenLabels*>(labels)[p.x];
      return words.of[0] | words.of[1] << 2 | words.of[2] << 4 | words.of[3] << 6;
    }
    u32 word = 0;
    for (int i = 0; first + i < count; ++i) word |= u32{labels[first + i]} << (i % 4 * 8 + i / 4 * 2);
    return word;
  }
};

struct ScaleBytes {
  View<const u8> bytes;
  float slope;

  GPUSEG_HD float operator()(Int3 p) const { return slope * static_cast<float>(bytes[p]); }
};

/// Packs labels into two bits each. No label may exceed kMaxPackedLabel, and there must be fewer than 2³¹
/// voxels.
inline Volume<u32> pack_labels(const Volume<u8>& labels) {
  const i64 count = voxel_count(labels.size());
  return generate(labels.executor(), {static_cast<int>(ceil_div<i64>(count, SixteenLabels::kVoxels)), 1, 1},
                  PackLabels{labels.data(), count});
}

/// Unpacks labels on the host. The result is padded to a multiple of 16 voxels.
inline Volume<u8> unpack_labels(Executor& host, std::span<const u32> packed) {
  Volume<u8> labels(host, {SixteenLabels::kVoxels, static_cast<int>(packed.size()), 1});
  host.parallel_for(std::ssize(packed), [&](i64 begin, i64 end) {
    constexpr u32 kLowBits = 0x03030303;
    for (i64 i = begin; i < end; ++i) {
      const u32 word = packed[i];
      reinterpret_cast<SixteenLabels*>(labels.data())[i] = {
          {word & kLowBits, word >> 2 & kLowBits, word >> 4 & kLowBits, word >> 6 & kLowBits}};
    }
  });
  return labels;
}

inline void to_floats(const Volume<u8>& bytes, float slope, float* out) {
  for_each(bytes.executor(), bytes.size(), Store<ScaleBytes>{{bytes.view(), slope}, {out, bytes.size()}});
}

}  // namespace gpuseg
