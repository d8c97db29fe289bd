#include "kernels/nn/microkernels.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "kernels/core/vectorised.h"

namespace gpuseg::nn {
namespace {

/// Multiplies a panel's inputs by the weights without intrinsics. Pairs of products are summed in 16 bits,
/// which compilers vectorise on any processor.
void multiply_portable(std::span<const PanelInputs> inputs, const Tile* tiles, PanelSums& sums) {
  PanelSums own{};
  for (const PanelInputs& voxels : inputs) {
    const auto* bytes = reinterpret_cast<const std::int8_t*>(tiles++->weights);
    i16 weights[kBlockChannels][kBlockChannels];  // The weights are indexed as [input][output].
    for (int first = 0; first < kBlockChannels; first += kGroupChannels) {
      for (int output = 0; output < kBlockChannels; ++output) {
        // NOLINTNEXTLINE(bugprone-signed-char-misuse): the weights are signed numbers, not characters.
        for (int i = 0; i < kGroupChannels; ++i) weights[first + i][output] = *bytes++;
      }
    }
    for (int v = 0; v < kPanelVoxels; ++v) {
      const u8* in = voxels[v];
      for (int output = 0; output < kBlockChannels; ++output) {
        GPUSEG_UNROLL
        for (int i = 0; i < kBlockChannels; i += 2)
          own.of[v][output] +=
              static_cast<i16>(in[i] * weights[i][output] + in[i + 1] * weights[i + 1][output]);
      }
    }
  }
  sums = own;
}

#ifdef __x86_64__

inline int group_of(const u8* block, int group) {
  int word = 0;
  memcpy(&word, block + group * sizeof word, sizeof word);
  return word;
}

/// Computes a quarter of a panel's sums, 4 voxels by 16 output channels, which is as much as AVX2's 16
/// registers hold.
[[gnu::target("avx2")]] void multiply_quarter(std::span<const PanelInputs> inputs, const Tile* tiles,
                                              int first_voxel, int first_output, PanelSums& sums) {
  constexpr int kVoxels = kPanelVoxels / 2;
  const __m256i ones = _mm256_set1_epi16(1);
  __m256i own[kVoxels][2] = {};
  for (const PanelInputs& voxels : inputs) {
    const u32* weights = tiles++->weights + first_output;
#pragma GCC unroll 1
    for (int group = 0; group < kBlockGroups; ++group, weights += kBlockChannels) {
      GPUSEG_UNROLL
      for (int v = 0; v < kVoxels; ++v) {
        const __m256i in = _mm256_set1_epi32(group_of(voxels[first_voxel + v], group));
        GPUSEG_UNROLL
        for (int i = 0; i < 2; ++i) {
          const __m256i pairs = _mm256_maddubs_epi16(in, reinterpret_cast<const __m256i*>(weights)[i]);
          own[v][i] = _mm256_add_epi32(own[v][i], _mm256_madd_epi16(pairs, ones));
        }
      }
    }
  }
  GPUSEG_UNROLL
  for (int v = 0; v < kVoxels; ++v) {
    GPUSEG_UNROLL
    for (int i = 0; i < 2; ++i)
      reinterpret_cast<__m256i*>(&sums.of[first_voxel + v][first_output])[i] = own[v][i];
  }
}

void multiply_avx2(std::span<const PanelInputs> inputs, const Tile* tiles, PanelSums& sums) {
  for (const int first_output : {0, kBlockChannels / 2}) {
    for (const int first_voxel : {0, kPanelVoxels / 2})
      multiply_quarter(inputs, tiles, first_voxel, first_output, sums);
  }
}

[[gnu::target("avx512f,avx512vnni")]] void multiply_vnni(std::span<const PanelInputs> inputs,
                                                         const Tile* tiles, PanelSums& sums) {
  __m512i own[kPanelVoxels][2] = {};
  for (const PanelInputs& voxels : inputs) {
    const auto* weights = reinterpret_cast<const __m512i*>(tiles++->weights);
    GPUSEG_UNROLL
    for (int group = 0; group < kBlockGroups; ++group, weights += 2) {
      GPUSEG_UNROLL
      for (int v = 0; v < kPanelVoxels; ++v) {
        const __m512i in = _mm512_set1_epi32(group_of(voxels[v], group));
        GPUSEG_UNROLL
        for (int i = 0; i < 2; ++i) own[v][i] = _mm512_dpbusd_epi32(own[v][i], in, weights[i]);
      }
    }
  }
  GPUSEG_UNROLL
  for (int v = 0; v < kPanelVoxels; ++v) {
    GPUSEG_UNROLL
    for (int i = 0; i < 2; ++i) reinterpret_cast<__m512i*>(sums.of[v])[i] = own[v][i];
  }
}

#endif

}  // namespace

Microkernel choose_microkernel() {
#ifdef __x86_64__
  if (has_vnni()) return multiply_vnni;
  if (active_instruction_set() >= InstructionSet::kAvx2) return multiply_avx2;
#endif
  return multiply_portable;
}

}  // namespace gpuseg::nn
