// This file gives seeded random numbers that, unlike the standard distributions, are the same with every
// compiler.
#pragma once

#include "kernels/core/position.h"

namespace gpuseg {

/// Random is a SplitMix64 generator. It is cheap to construct, so parallel work gives each row or sample a
/// generator with its own `stream` number.
class Random {
 public:
  GPUSEG_HD explicit Random(u64 seed, u64 stream = 0) : state_(seed) {
    state_ = bits() + stream;
    state_ = bits();
  }

  GPUSEG_HD u64 bits() {
    u64 z = state_ += 0x9E3779B97F4A7C15;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9;
    z = (z ^ z >> 27) * 0x94D049BB133111EB;
    return z ^ z >> 31;
  }
  GPUSEG_HD i64 below(i64 count) { return static_cast<i64>(bits() % static_cast<u64>(count)); }
  GPUSEG_HD float uniform(float low = 0, float high = 1) {
    return low + (high - low) * (static_cast<float>(bits() >> 40) / (1 << 24));
  }
  GPUSEG_HD bool chance(float probability) { return uniform() < probability; }

  /// Returns a nearly standard normal number within ±4.9, as the scaled sum of eight uniform numbers
  /// (Irwin-Hall).
  GPUSEG_HD float normal() {
    i64 sum = 0;
    for (int draw = 0; draw < 2; ++draw) {
      const u64 four = bits();
      for (int shift = 0; shift < 64; shift += 16) sum += static_cast<i64>(four >> shift & 0xFFFF);
    }
    // The factor √(12/8) gives the sum a variance of 1.
    return static_cast<float>(sum - i64{4} * 0xFFFF) * (1.2247449F / 65536);
  }
  /// Returns a random unit vector.
  GPUSEG_HD Float3 direction() {
    const Float3 v{normal(), normal(), normal()};
    return v * (1 / max(length(v), 1e-6F));
  }

 private:
  u64 state_;
};

}  // namespace gpuseg
