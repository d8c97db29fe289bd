// The pulse-coupled neural network (PCNN) on the CPU. A thread takes a slice through all its iterations, so
// the state stays in its cache.
#include "kernels/pcnn/pcnn.h"

#include <algorithm>
#include <utility>

#include "kernels/core/loops.h"
#include "kernels/pcnn/pcnn_math.h"

namespace gpuseg {
namespace neuron {
namespace {

constexpr int kLanes = 16;

/// One sweep down the rows computes the previous iteration's outputs Y and, a row behind, the next state. Y
/// then needs only three rows, and the activity ξ is replaced in place. Rows are whole, aligned vectors, with
/// room for a neuron at either end.
class Slice {
 public:
  Slice(int width, int height)
      : width_(width),
        height_(height),
        padded_(ceil_div(width, kLanes) * kLanes),
        pitch_(padded_ + kLanes),
        stimulus_(pitch_ * height),
        storage_(pitch_ * (i64{kArrays} * height + kOutputRows + 1) + i64{2} * kLanes) {
    void* start = storage_.data() + kLanes;
    std::size_t room = kLanes * sizeof(float);
    first_ = static_cast<float*>(std::align(room, 0, start, room));
  }

  void run(Network network, const u8* stimulus, u8* out) {
    for (i64 y = 0; y < height_; ++y) std::copy_n(stimulus + y * width_, width_, &stimulus_[y * pitch_]);
    int max_activity = 0;
    for (int y = 0; y < height_; ++y) max_activity = max(max_activity, update_state<true>(network, y));
    for (int i = 1; i < network.iterations; ++i) {
      const PulseGenerator generator = network.generator(std::exchange(max_activity, 0));
      fire(generator, 0);
      for (int y = 0; y < height_; ++y) {
        if (y + 1 < height_) fire(generator, y + 1);
        max_activity = max(max_activity, update_state<false>(network, y));
      }
    }
    for (int y = 0; y < height_; ++y) {
      fire(network.generator(max_activity), y);
      std::transform(outputs(y), outputs(y) + width_, out + i64{y} * width_,
                     [](float level) { return static_cast<u8>(level); });
    }
  }

 private:
  enum Array { kFeeding, kLinking, kThreshold, kActivity, kArrays };
  static constexpr i64 kOutputRows = 3;

  [[nodiscard]] float* row(Array which, int y) const {
    return first_ + (kOutputRows + i64{clamp(y, 0, height_ - 1)} * kArrays + which) * pitch_;
  }
  [[nodiscard]] float* outputs(int y) const {
    return first_ + clamp(y, 0, height_ - 1) % kOutputRows * pitch_;
  }

  void repeat_ends(float* values) const {
    values[-1] = values[0];
    values[width_] = values[width_ - 1];
  }

  /// Returns the bits of the row's max ξ.
  template <bool kFirst>
  int update_state(const Network& network, int y) {
    float* feeding = row(kFeeding, y);
    float* linking = row(kLinking, y);
    float* threshold = row(kThreshold, y);
    float* activity = row(kActivity, y);
    const float* around[] = {outputs(y - 1), outputs(y), outputs(y + 1)};
    const int* stimulus = &stimulus_[y * pitch_];
    const int width = width_;
    int max_activity = 0;
    GPUSEG_INDEPENDENT
    for (int x = 0, count = padded_; x < count; ++x) {
      State state = kFirst ? State{} : State{feeding[x], linking[x], threshold[x]};
      const float xi = network.update_state(
          state, stimulus[x], [&](int dx, int dy) { return kFirst ? 0.0F : (around[dy + 1] + dx)[x]; });
      feeding[x] = state.feeding;
      linking[x] = state.linking;
      threshold[x] = state.threshold;
      activity[x] = xi;
      max_activity = max(max_activity, bits_as<int>(xi) & -static_cast<int>(x < width));
    }
    repeat_ends(activity);
    return max_activity;
  }

  void fire(PulseGenerator generator, int y) {
    const float* around[] = {row(kActivity, y - 1), row(kActivity, y), row(kActivity, y + 1)};
    float* output = outputs(y);
    GPUSEG_INDEPENDENT
    for (int x = 0, count = padded_; x < count; ++x)
      output[x] = generator.fire([&](int dx, int dy) { return (around[dy + 1] + dx)[x]; });
    repeat_ends(output);
  }

  int width_, height_, padded_;
  i64 pitch_;
  std::vector<int> stimulus_;  // bytes would make the compiler take 64 neurons at a time
  std::vector<float> storage_;
  float* first_;
};

}  // namespace

void run_on_cpu(Executor& executor, const Network& network, View<const u8> stimulus, View<u8> out) {
  executor.parallel_for(stimulus.size.z, [&](i64 begin, i64 end) {
    Slice slice(stimulus.size.x, stimulus.size.y);
    vectorised([&] {
      for (auto z = static_cast<int>(begin); z < end; ++z)
        slice.run(network, stimulus.row(0, z), out.row(0, z));
    });
  });
}

}  // namespace neuron

Volume<u8> pcnn(const Volume<u8>& stimulus, const PcnnParameters& parameters) {
  Executor& executor = stimulus.executor();
  const auto network = neuron::Network::of(parameters);
  Volume<u8> out(executor, stimulus.size());
  dispatch(
      executor, stimulus.size(),
      [&](const auto& stream) { neuron::run_on_gpu(stream, executor, network, stimulus.view(), out.view()); },
      [&] { neuron::run_on_cpu(executor, network, stimulus.view(), out.view()); });
  return out;
}

float neutral_stimulus(const PcnnParameters& parameters) {
  const auto network = neuron::Network::of(parameters);
  const auto activity = [&](int stimulus, float output) {
    neuron::State state;
    float xi = 0;
    for (int i = 0; i < network.iterations; ++i) {
      xi = network.update_state(state, stimulus, [&](int, int) { return i == 0 ? 0.0F : output; });
    }
    return xi;
  };
  const float half = activity(255, network.levels) / 2;
  int stimulus = 0;
  while (stimulus < 255 && activity(stimulus, (network.levels + 1) / 2) < half) ++stimulus;
  return static_cast<float>(stimulus) / 255;
}

}  // namespace gpuseg
