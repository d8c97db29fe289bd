// The integer perceptron in one CUDA kernel, on tensor cores. A quad is four consecutive voxels. A warp takes
// eight quads of the mask from their inputs to their labels in registers, because one layer's sums are
// already laid out as the next layer's A operand once the weights' rows are ordered to match. A 16-bit weight
// takes two products, one for its high byte and one for its low byte.
#include <algorithm>

#include "kernels/brain/perceptron.h"
#include "kernels/core/quads.cuh"
#include "kernels/nn/mma.cuh"

namespace gpuseg::perceptron {
namespace {

using cuda::HaloTile;
using cuda::kQuadVoxels;
using cuda::kWarpThreads;
using cuda::kWholeWarp;
using cuda::lane_index;
using cuda::thread_index;

constexpr int kThreads = 128;
/// At most this many thread blocks are launched for each multiprocessor, since each must copy the weights to
/// shared memory.
constexpr int kBlocksPerMultiprocessor = 3;
constexpr int kQuadLanes = 4;  // This many lanes share the inputs and the units of one quad of voxels.
constexpr int kWarpQuads = kWarpThreads / kQuadLanes;
constexpr int kGroupInputs = 16;  // One tensor-core product sums over a group of this many inputs.
constexpr int kTileUnits = 8;     // One tensor-core product computes a tile of this many units.
constexpr int kVectorTiles = 4;   // One 16-byte load fetches the B operands of this many tiles of units.
constexpr int kMaxGroups = ceil_div(kMaxInputs, kGroupInputs) + 1;
constexpr int kFirst = Perceptron::kFirstWidth;
constexpr int kSecond = Perceptron::kSecondWidth;

/// The weights of one group of 16 inputs as B operands, indexed as [high or low byte][four tiles of
/// units][lane].
template <int kUnits>
struct GroupWeights {
  uint4 of[2][kUnits / kTileUnits / kVectorTiles][kWarpThreads];
};

/// The weights, biases and input locations that each thread block copies to shared memory. The first layer's
/// inputs come in groups of 16. The groups from windowed planes, which are also read at neighbouring voxels,
/// come first.
struct Tables {
  GroupWeights<kSecond> second[kFirst / kGroupInputs];
  GroupWeights<kMaxClasses> third[kSecond / kGroupInputs];
  int biases[Perceptron::kLayers][kFirst];
  /// Locates each input from a windowed plane in shared memory. An entry is 32 times the offset of the
  /// input's word, plus the position of its first byte in bits.
  int places[kMaxGroups * kGroupInputs];
  /// Inputs that are not windowed are read from these planes in global memory. An unused entry is null.
  const u8* planes[kMaxGroups * kGroupInputs];
  u8 class_labels[kMaxClasses];
  /// The first layer's weights come last, since only the groups in use are copied.
  GroupWeights<kFirst> first[kMaxGroups];
};

struct KernelArguments {
  const Tables* tables;
  int table_vectors;
  int windowed_groups, groups, windowed_planes, classes;
  const u8* windowed[kMaxWindowedPlanes];
  int min_exponents[Perceptron::kLayers];
  float score_scale;
  MaskView mask;
  GridIndex tiles;
  u8* labels;
  float* scores;
};

struct Shared {
  Tables tables;
  HaloTile windowed[kMaxWindowedPlanes];
  cuda::QuadList list;
};

/// Holds the four input bytes that one lane supplies to a product, for each of the four voxels of its quad.
struct Fragment {
  u32 of[kQuadVoxels];
};

/// Holds one lane's sums, which are for two units in each tile. A tile's first int4 is for voxels 0 and 1 of
/// the quad, and its second is for voxels 2 and 3.
template <int kTiles>
struct Sums {
  int4 of[kTiles][2];

  __device__ int& at(int tile, int voxel, int unit) {
    int4& four = of[tile][voxel / 2];
    return voxel % 2 == 0 ? (unit == 0 ? four.x : four.y) : (unit == 0 ? four.z : four.w);
  }
};

__device__ int in_quad() { return lane_index() % kQuadLanes; }

__device__ int max_over_quad(int value) {
  value = max(value, __shfl_xor_sync(kWholeWarp, value, 1));
  return max(value, __shfl_xor_sync(kWholeWarp, value, 2));
}

/// Loads this lane's four inputs of a group, each as one word for the whole quad. It then transposes the
/// bytes, so that each word holds the four inputs of one voxel.
__device__ Fragment gather(const Shared& shared, int group, bool windowed, int word, i64 voxel) {
  const int first = group * kGroupInputs + in_quad() * 4;
  u32 rows[4];
  if (windowed) {
    const int4 places = reinterpret_cast<const int4&>(shared.tables.places[first]);
    GPUSEG_UNROLL
    for (int i = 0; i < 4; ++i) {
      const int place = i == 0 ? places.x : i == 1 ? places.y : i == 2 ? places.z : places.w;
      const u32* words = reinterpret_cast<const u32*>(shared.windowed) + word + (place >> 5);
      rows[i] = __funnelshift_r(words[0], words[1], place);
    }
  } else {
    GPUSEG_UNROLL
    for (int i = 0; i < 4; ++i) {
      const u8* plane = shared.tables.planes[first + i];
      rows[i] = plane != nullptr ? __ldg(reinterpret_cast<const u32*>(plane + voxel)) : 0;
    }
  }
  const u32 low[] = {__byte_perm(rows[0], rows[1], 0x5140), __byte_perm(rows[2], rows[3], 0x5140)};
  const u32 high[] = {__byte_perm(rows[0], rows[1], 0x7362), __byte_perm(rows[2], rows[3], 0x7362)};
  return {{__byte_perm(low[0], low[1], 0x5410), __byte_perm(low[0], low[1], 0x7632),
           __byte_perm(high[0], high[1], 0x5410), __byte_perm(high[0], high[1], 0x7632)}};
}

/// Returns a layer's sums, with their biases, for `kTiles` tiles of units starting at `first_tile`. Only the
/// first `groups` groups of inputs are used.
template <int kTiles, int kGroups, int kUnits>
__device__ Sums<kTiles> multiply(const Fragment (&inputs)[kGroups], int groups,
                                 const GroupWeights<kUnits>* weights, const int* biases,
                                 const int (&bias_shifts)[kQuadVoxels], int first_tile = 0) {
  Sums<kTiles> sums{};
  const auto add_products = [&](int part) {
    GPUSEG_UNROLL
    for (int group = 0; group < kGroups; ++group) {
      if (group > 0 && group >= groups) break;
      u32 operands[max(kTiles, kVectorTiles)];
      if constexpr (kTiles == 1) {
        operands[0] = reinterpret_cast<const u32*>(&weights[group].of[part][0][lane_index()])[first_tile];
      } else {
        GPUSEG_UNROLL
        for (int v = 0; v < kTiles / kVectorTiles; ++v) {
          const uint4 four = weights[group].of[part][v][lane_index()];
          operands[4 * v] = four.x;
          operands[4 * v + 1] = four.y;
          operands[4 * v + 2] = four.z;
          operands[4 * v + 3] = four.w;
        }
      }
      GPUSEG_UNROLL
      for (int i = 0; i < 2 * kTiles; ++i) {
        int4& four = sums.of[i / 2][i % 2];
        four = cuda::multiply_add({inputs[group].of[i % 2 * 2], inputs[group].of[i % 2 * 2 + 1]},
                                  operands[i / 2], four);
      }
    }
  };
  add_products(0);
  GPUSEG_UNROLL
  for (int tile = 0; tile < kTiles; ++tile) {
    const int2 bias =
        reinterpret_cast<const int2*>(biases + int{(first_tile + tile) * kTileUnits})[in_quad()];
    GPUSEG_UNROLL
    for (int i = 0; i < 2 * kQuadVoxels; ++i) {
      int& sum = sums.at(tile, i / 2, i % 2);
      asm("mad.lo.s32 %0, %0, 256, %1;"
          : "+r"(sum)
          : "r"((i % 2 == 0 ? bias.x : bias.y) >> bias_shifts[i / 2]));
    }
  }
  add_products(1);
  return sums;
}

/// Clamps two numbers to bytes, and returns a word with those bytes in its low half and the low half of
/// `above` in its high half.
__device__ u32 pack(int first, int second, u32 above) {
  u32 word;
  asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %3;" : "=r"(word) : "r"(second), "r"(first), "r"(above));
  return word;
}

/// Holds the exponent of each voxel's activations, and the right shift that brings the next layer's biases to
/// that exponent.
struct Scales {
  int exponents[kQuadVoxels] = {};
  int bias_shifts[kQuadVoxels] = {};
};

/// Applies the ReLU to a layer's sums, and rounds them to the bytes that the next layer takes as inputs.
template <int kTiles>
__device__ void activate(Sums<kTiles>& sums, int min_exponent, Scales& scales, Fragment (&next)[kTiles / 2]) {
  GPUSEG_UNROLL
  for (int voxel = 0; voxel < kQuadVoxels; ++voxel) {
    int largest = 0;
    GPUSEG_UNROLL
    for (int i = 0; i < 2 * kTiles; ++i) largest = max(largest, sums.at(i / 2, voxel, i % 2));
    const int exponent = next_exponent(scales.exponents[voxel], max_over_quad(largest), min_exponent);
    const int shift = shift_between(scales.exponents[voxel], exponent);
    scales.exponents[voxel] = exponent;
    scales.bias_shifts[voxel] = shift_between(min_exponent, exponent);
    const auto pair = [&](int tile, u32 above) {
      return pack(rounded(sums.at(tile, voxel, 0), shift), rounded(sums.at(tile, voxel, 1), shift), above);
    };
    GPUSEG_UNROLL
    for (int group = 0; group < kTiles / 2; ++group)
      next[group].of[voxel] = pair(2 * group, pair(2 * group + 1, 0));
  }
}

/// Classifies a quad of four voxels, and stores the labels of those whose bit is set in `bits`. `p` is the
/// quad's first voxel within the thread block's tile, and `voxel` is that voxel's index in the volume.
__device__ void label_quad(const KernelArguments& job, const Shared& shared, Int3 p, i64 voxel, u32 bits) {
  const Tables& tables = shared.tables;
  Fragment inputs[kMaxGroups];
  GPUSEG_UNROLL
  for (int group = 0; group < kMaxGroups; ++group) {
    if (group > 0 && group >= job.groups) break;
    inputs[group] = gather(shared, group, group < job.windowed_groups, HaloTile::word_of(p), voxel);
  }
  Scales scales;
  Fragment hidden[kFirst / kGroupInputs];
  auto first =
      multiply<kFirst / kTileUnits>(inputs, job.groups, tables.first, tables.biases[0], scales.bias_shifts);
  activate(first, job.min_exponents[1], scales, hidden);
  Fragment last[kSecond / kGroupInputs];
  auto second =
      multiply<kSecond / kTileUnits>(hidden, INT_MAX, tables.second, tables.biases[1], scales.bias_shifts);
  activate(second, job.min_exponents[2], scales, last);

  int keys[kQuadVoxels] = {INT_MIN, INT_MIN, INT_MIN, INT_MIN};
  GPUSEG_NO_UNROLL
  for (int tile = 0; tile * kTileUnits < job.classes; ++tile) {
    Sums<1> sums = multiply<1>(last, INT_MAX, tables.third, tables.biases[2], scales.bias_shifts, tile);
    GPUSEG_UNROLL
    for (int unit = 0; unit < 2; ++unit) {
      const int which = tile * kTileUnits + 2 * in_quad() + unit;
      if (which >= job.classes) break;
      GPUSEG_UNROLL
      for (int v = 0; v < kQuadVoxels; ++v) keys[v] = max(keys[v], class_key(sums.at(0, v, unit), which));
      if (job.scores == nullptr || bits == 0) continue;
      const auto score = [&](int v) {
        return score_of(sums.at(0, v, unit), scales.bias_shifts[v], job.score_scale);
      };
      reinterpret_cast<float4&>(job.scores[which * voxel_count(job.mask.size) + voxel]) = {
          score(0), score(1), score(2), score(3)};
    }
  }
  int own_key = 0;
  GPUSEG_UNROLL
  for (int v = 0; v < kQuadVoxels; ++v) {
    const int key = max_over_quad(keys[v]);
    own_key = v == in_quad() ? key : own_key;
  }
  if ((bits >> in_quad() & 1) != 0)
    job.labels[voxel + in_quad()] = tables.class_labels[class_of_key(own_key)];
}

__global__ void __launch_bounds__(kThreads, kBlocksPerMultiprocessor) perceptron_kernel(KernelArguments job) {
  __shared__ Shared shared;
  for (int i = thread_index(); i < job.table_vectors; i += kThreads)
    reinterpret_cast<uint4*>(&shared.tables)[i] = __ldg(reinterpret_cast<const uint4*>(job.tables) + i);
  const auto bits_at = [&](Int3 p) {
    return p.y < job.mask.size.y && p.z < job.mask.size.z
               ? job.mask.words[{p.x / kWordBits, p.y, p.z}] >> (p.x & 31) & 15
               : 0;
  };
  for (auto tile = static_cast<int>(blockIdx.x); tile < voxel_count(job.tiles.size);
       tile += static_cast<int>(gridDim.x)) {
    const Int3 origin = job.tiles(tile) * cuda::quad_tile();
    if (thread_index() == 0) shared.list.count = 0;
    __syncthreads();
    shared.list.add([&](Int3 p) { return bits_at(origin + p) != 0; });
    __syncthreads();
    const int count = shared.list.count;
    GPUSEG_UNROLL
    for (int plane = 0; plane < kMaxWindowedPlanes; ++plane) {
      if (count > 0 && plane < job.windowed_planes)
        shared.windowed[plane].load({job.windowed[plane], job.mask.size}, origin);
    }
    __syncthreads();
    GPUSEG_NO_UNROLL
    for (int first = thread_index() / kWarpThreads * kWarpQuads; first < count;
         first += kThreads / kQuadLanes) {
      const int index = first + lane_index() / kQuadLanes;
      const Int3 p = HaloTile::position(shared.list.quads[min(index, count - 1)]);
      label_quad(job, shared, p, offset_of(origin + p, job.mask.size),
                 index < count ? bits_at(origin + p) : 0);
    }
  }
}

/// Packs the weights of one group of 16 inputs as B operands. `input(k)` returns the layer's input at
/// position k of the group, which lane k / 4 of a quad holds.
template <int kUnits, class InputAt>
void pack_group(const QuantisedLayer& layer, const InputAt& input, GroupWeights<kUnits>& group) {
  for (int unit = 0; unit < kUnits; ++unit) {
    for (int k = 0; k < kGroupInputs; ++k) {
      const int weight = layer.weight(unit, input(k));
      const int tile = unit / kTileUnits;
      for (const int part : {0, 1}) {
        uint4& vector = group.of[part][tile / kVectorTiles][unit % kTileUnits * kQuadLanes + k / 4];
        reinterpret_cast<u8*>(&vector)[tile % kVectorTiles * 4 + k % 4] =
            static_cast<u8>(part == 0 ? (weight + 128) >> 8 : weight);
      }
    }
  }
}

/// Orders the first layer's inputs into groups of 16, and records in `tables` where each input is read.
/// Returns the inputs' indices in that order, with kMaxInputs at each unused position.
std::vector<int> arrange_inputs(const std::vector<Input>& inputs, Tables& tables, KernelArguments& job) {
  std::vector<const u8*> windowed;
  for (const Input& input : inputs) {
    if (input.step != Int3{} && std::ranges::count(windowed, input.plane) == 0)
      windowed.push_back(input.plane);
  }
  job.windowed_planes = static_cast<int>(std::ranges::copy(windowed, job.windowed).out - job.windowed);
  std::vector<int> order;
  for (const bool in_tiles : {true, false}) {
    job.windowed_groups = job.groups;
    for (int i = 0; i < std::ssize(inputs); ++i) {
      const auto plane = static_cast<int>(std::ranges::find(windowed, inputs[i].plane) - windowed.begin());
      if ((plane < job.windowed_planes) != in_tiles) continue;
      const int word = plane * HaloTile::kWords + HaloTile::word_of(inputs[i].step) - HaloTile::word_of({});
      tables.places[order.size()] = 32 * word + 8 * (inputs[i].step.x & 3);
      tables.planes[order.size()] = inputs[i].plane;
      order.push_back(i);
    }
    job.groups = ceil_div(static_cast<int>(order.size()), kGroupInputs);
    order.resize(i64{job.groups} * kGroupInputs, kMaxInputs);
  }
  return order;
}

}  // namespace

void apply_on_gpu(const Stream& stream, Executor& executor, const Quantised& quantised,
                  const ClassifyJob& classify) {
  std::vector<Tables> host(1);
  Tables& tables = host[0];
  KernelArguments job{.classes = static_cast<int>(classify.class_labels.size()),
                      .score_scale = quantised.score_scale,
                      .mask = classify.mask,
                      .tiles = GridIndex(ceil_div(classify.mask.size, cuda::quad_tile())),
                      .labels = classify.labels,
                      .scores = classify.scores};
  const std::vector<int> order = arrange_inputs(quantised.inputs, tables, job);
  for (int group = 0; group < job.groups; ++group)
    pack_group(
        quantised.layers[0], [&](int k) { return order[group * kGroupInputs + k]; }, tables.first[group]);
  // The weights are ordered to match the previous layer's sums, of which a lane holds two units of one tile
  // and then the same two units of the next tile.
  const auto hidden_unit = [](int group, int k) {
    return group * kGroupInputs + k % 4 / 2 * kTileUnits + k / 4 * 2 + k % 2;
  };
  for (int group = 0; auto& weights : tables.second)
    pack_group(quantised.layers[1], std::bind_front(hidden_unit, group++), weights);
  for (int group = 0; auto& weights : tables.third)
    pack_group(quantised.layers[2], std::bind_front(hidden_unit, group++), weights);
  for (int l = 0; l < Perceptron::kLayers; ++l) {
    std::ranges::copy(quantised.layers[l].biases, tables.biases[l]);
    job.min_exponents[l] = quantised.layers[l].min_exponent;
  }
  std::ranges::copy(classify.class_labels, tables.class_labels);

  const auto uploaded = Volume<Tables>::upload(executor, host);
  job.tables = uploaded.data();
  job.table_vectors =
      static_cast<int>((offsetof(Tables, first) + job.groups * sizeof tables.first[0]) / sizeof(uint4));
  const i64 blocks = min(voxel_count(job.tiles.size), i64{kBlocksPerMultiprocessor} * stream.multiprocessors);
  cuda::launch(perceptron_kernel, stream, static_cast<unsigned>(blocks), kThreads, job);
}

}  // namespace gpuseg::perceptron
