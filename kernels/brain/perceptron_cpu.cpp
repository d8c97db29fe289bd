// The integer perceptron on the CPU. Runs of the mask's voxels are packed into batches, with a vector lane
// for each voxel. A lane holds two activations, so that one instruction multiplies both by their weights and
// adds the products.
#ifdef __x86_64__
#include <immintrin.h>
#endif

#include <utility>

#include "kernels/brain/perceptron.h"
#include "kernels/core/loops.h"

namespace gpuseg::perceptron {
namespace {

constexpr int kLanes = 64;
constexpr int kUnitsAtOnce = 4;

struct alignas(64) Lanes {
  int of[kLanes];
};

/// A layer's weights, packed two to a word in the order in which they are used: [group of kUnitsAtOnce
/// units][pair of inputs][unit in the group].
struct PackedLayer {
  int pairs, units, min_exponent;
  std::vector<int> weights, biases;

  PackedLayer(const QuantisedLayer& layer, int used)
      : pairs(ceil_div(layer.inputs, 2)),
        units(round_up(used, kUnitsAtOnce)),
        min_exponent(layer.min_exponent),
        biases(layer.biases) {
    for (int i = 0; i < units * pairs; ++i) {
      const int unit = i / (kUnitsAtOnce * pairs) * kUnitsAtOnce + i % kUnitsAtOnce;
      const int input = i / kUnitsAtOnce % pairs * 2;
      weights.push_back((layer.weight(unit, input) & 0xFFFF) | layer.weight(unit, input + 1) * 0x10000);
    }
  }
};

/// The inputs and the sums of one layer, for a batch of 64 voxels.
struct Operands {
  Lanes pairs[kMaxInputs / 2];
  Lanes bias_shifts;
  Lanes sums[Perceptron::kFirstWidth];
  Lanes largest;  // Each lane holds its voxel's greatest sum, or 0 if all its sums are negative.
};

/// Computes a layer's sums for a batch, as many at a time as the registers of the instruction set `Set` hold.
template <class Set>
[[gnu::always_inline]] inline void multiply(const PackedLayer& layer, Operands& operands) {
  using Vector = typename Set::Vector;
  const auto vectors = [](Lanes& lanes) { return reinterpret_cast<Vector*>(lanes.of); };
  operands.largest = {};
  for (std::size_t first = 0; first < sizeof(Lanes) / sizeof(Vector); first += Set::kVectors) {
    const int* weights = layer.weights.data();
    for (int unit = 0; unit < layer.units; unit += kUnitsAtOnce) {
      Vector sums[kUnitsAtOnce][Set::kVectors];
      GPUSEG_UNROLL
      for (int i = 0; i < kUnitsAtOnce * Set::kVectors; ++i) {
        sums[i / Set::kVectors][i % Set::kVectors] = layer.biases[unit + i / Set::kVectors] >>
                                                     vectors(operands.bias_shifts)[first + i % Set::kVectors];
      }
      for (int pair = 0; pair < layer.pairs; ++pair, weights += kUnitsAtOnce) {
        GPUSEG_UNROLL
        for (int i = 0; i < kUnitsAtOnce * Set::kVectors; ++i) {
          Set::add_products(sums[i / Set::kVectors][i % Set::kVectors],
                            vectors(operands.pairs[pair])[first + i % Set::kVectors],
                            weights[i / Set::kVectors]);
        }
      }
      GPUSEG_UNROLL
      for (int i = 0; i < kUnitsAtOnce * Set::kVectors; ++i) {
        const Vector& sum = sums[i / Set::kVectors][i % Set::kVectors];
        Vector& largest = vectors(operands.largest)[first + i % Set::kVectors];
        vectors(operands.sums[unit + i / Set::kVectors])[first + i % Set::kVectors] = sum;
        largest = sum > largest ? sum : largest;
      }
    }
  }
}

struct Portable {
  using Vector [[gnu::vector_size(16)]] = int;
  static constexpr int kVectors = 2;

  static void add_products(Vector& sum, const Vector& pairs, int weights) {
    sum += (pairs & 0xFFFF) * int{static_cast<i16>(weights)} + (pairs >> 16) * (weights >> 16);
  }
  static void run(const PackedLayer& layer, Operands& operands) { multiply<Portable>(layer, operands); }
};

#ifdef __x86_64__

struct Avx2 {
  using Vector [[gnu::vector_size(32)]] = int;
  static constexpr int kVectors = 2;

  [[gnu::target("avx2")]] static void add_products(Vector& sum, const Vector& pairs, int weights) {
    sum += reinterpret_cast<Vector>(
        _mm256_madd_epi16(reinterpret_cast<__m256i>(pairs), _mm256_set1_epi32(weights)));
  }
  [[gnu::target("avx2"), gnu::flatten]] static void run(const PackedLayer& layer, Operands& operands) {
    multiply<Avx2>(layer, operands);
  }
};

struct Vnni {
  using Vector [[gnu::vector_size(64)]] = int;
  static constexpr int kVectors = 4;

  [[gnu::target("avx512f,avx512vnni")]] static void add_products(Vector& sum, const Vector& pairs,
                                                                 int weights) {
    sum = reinterpret_cast<Vector>(_mm512_dpwssd_epi32(
        reinterpret_cast<__m512i>(sum), reinterpret_cast<__m512i>(pairs), _mm512_set1_epi32(weights)));
  }
  [[gnu::target("avx512f,avx512vnni"), gnu::flatten]] static void run(const PackedLayer& layer,
                                                                      Operands& operands) {
    multiply<Vnni>(layer, operands);
  }
};

#endif

using Multiply = void (*)(const PackedLayer&, Operands&);

Multiply choose_multiply() {
#ifdef __x86_64__
  if (has_vnni()) return Vnni::run;
  if (active_instruction_set() >= InstructionSet::kAvx2) return Avx2::run;
#endif
  return Portable::run;
}

class Batch {
 public:
  Batch(const Quantised& quantised, std::span<const PackedLayer> layers, const ClassifyJob& job)
      : layers_(layers), job_(job), score_scale_(quantised.score_scale) {
    for (const Input& input : quantised.inputs)
      sources_.push_back(input.plane + offset_of(input.step, job.mask.size));
  }

  void add_run(i64 voxel, int length) {
    const Int3 size = job_.mask.size;
    const bool has_room = voxel + length + size.x + slice_area(size) + kLanes < voxel_count(size);
    while (length > 0) {
      const int count = min(length, kLanes - filled_);
      for (u8* to = &bytes_[0][filled_]; const u8* source : sources_) {
        if (has_room) {
          memcpy(to, source + voxel, kLanes);  // A copy of fixed size is quicker.
        } else {
          memcpy(to, source + voxel, count);
        }
        to += sizeof bytes_[0];
      }
      runs_[run_count_++] = {voxel, filled_, count};
      voxel += count;
      length -= count;
      filled_ += count;
      if (filled_ == kLanes) flush();
    }
  }

  void flush() {
    for (int pair = 0; pair < layers_[0].pairs; ++pair)
      each_lane([&](int lane) {
        operands_.pairs[pair].of[lane] = bytes_[int{2 * pair}][lane] | bytes_[2 * pair + 1][lane] << 16;
      });
    operands_.bias_shifts = exponents_ = {};
    multiply_(layers_[0], operands_);
    for (const PackedLayer& layer : layers_.subspan(1)) {
      activate(layer);
      multiply_(layer, operands_);
    }
    store_labels();
    filled_ = run_count_ = 0;
  }

 private:
  struct VoxelRun {
    i64 voxel;
    int lane, count;
  };

  template <class Op>
  static void each_lane(const Op& op) {
    GPUSEG_INDEPENDENT
    for (int lane = 0; lane < kLanes; ++lane) op(lane);
  }

  /// Applies the ReLU to the current sums, and rounds them to the bytes that layer `next` takes as inputs.
  void activate(const PackedLayer& next) {
    Lanes shifts;
    const int min_exponent = next.min_exponent;
    each_lane([&](int lane) {
      const int exponent = next_exponent(exponents_.of[lane], operands_.largest.of[lane], min_exponent);
      shifts.of[lane] = shift_between(std::exchange(exponents_.of[lane], exponent), exponent);
      operands_.bias_shifts.of[lane] = shift_between(min_exponent, exponent);
    });
    for (int pair = 0; pair < next.pairs; ++pair) {
      each_lane([&](int lane) {
        const auto byte = [&](int unit) {
          return clamp(rounded(operands_.sums[unit].of[lane], shifts.of[lane]), 0, 255);
        };
        operands_.pairs[pair].of[lane] = byte(2 * pair) | byte(2 * pair + 1) << 16;
      });
    }
  }

  void store_labels() {
    const auto classes = static_cast<int>(job_.class_labels.size());
    Lanes keys;
    each_lane([&](int lane) { keys.of[lane] = INT_MIN; });
    for (int c = 0; c < classes; ++c)
      each_lane(
          [&](int lane) { keys.of[lane] = max(keys.of[lane], class_key(operands_.sums[c].of[lane], c)); });
    const u8* class_labels = job_.class_labels.data();
    for (const auto [voxel, lane, count] : std::span(runs_, run_count_)) {
      u8* labels = job_.labels + voxel;
      for (int i = 0; i < count; ++i) labels[i] = class_labels[class_of_key(keys.of[lane + i])];
      for (int c = 0; job_.scores != nullptr && c < classes; ++c) {
        float* scores = job_.scores + c * voxel_count(job_.mask.size) + voxel;
        for (int i = 0; i < count; ++i)
          scores[i] =
              score_of(operands_.sums[c].of[lane + i], operands_.bias_shifts.of[lane + i], score_scale_);
      }
    }
  }

  Operands operands_{};
  Lanes exponents_{};
  alignas(64) u8 bytes_[kMaxInputs][2 * kLanes] = {};
  VoxelRun runs_[kLanes] = {};
  std::span<const PackedLayer> layers_;
  const ClassifyJob& job_;
  std::vector<const u8*> sources_;
  Multiply multiply_ = choose_multiply();
  float score_scale_;
  int filled_ = 0, run_count_ = 0;
};

}  // namespace

void apply_on_cpu(Executor& executor, const Quantised& quantised, const ClassifyJob& job) {
  const PackedLayer layers[] = {{quantised.layers[0], Perceptron::kFirstWidth},
                                {quantised.layers[1], Perceptron::kSecondWidth},
                                {quantised.layers[2], static_cast<int>(job.class_labels.size())}};
  const View<const u32> words = job.mask.words;
  executor.parallel_for(cpu::row_count(words.size), [&](i64 begin, i64 end) {
    Batch batch(quantised, layers, job);
    vectorised([&] {
      i64 first = 0;  // While `before` is 1, a run of mask voxels is open, and it started at this voxel.
      u32 before = 0;
      for (i64 w = begin * words.size.x, stop = end * words.size.x; w <= stop; ++w) {
        const u32 word = w < stop ? words[w] : 0;
        for (u32 changes = word ^ (word << 1 | before); changes != 0; changes &= changes - 1) {
          const i64 voxel = w * kWordBits + lowest_bit(changes);
          if ((word >> lowest_bit(changes) & 1) == 0) batch.add_run(first, static_cast<int>(voxel - first));
          first = voxel;
        }
        before = word >> 31;
      }
      batch.flush();
    });
  });
}

}  // namespace gpuseg::perceptron
