// The pulse-coupled neural network (PCNN) on the CPU. A thread takes one sheet, which is a rectangle of
// neurons in a slice, through all iterations, so that the sheet's state stays in the thread's cache.
#include "kernels/pcnn/pcnn.h"

#include <algorithm>
#include <utility>

#include "kernels/core/loops.h"
#include "kernels/pcnn/pcnn_math.h"

namespace gpuseg {
namespace neuron {
namespace {

constexpr int kLanes = 16;

/// Runs the PCNN on one sheet at a time. One sweep down the rows computes the previous iteration's outputs Y
/// and, one row behind, the next state. Y then needs only three rows, and the activity ξ is replaced in
/// place. Rows are padded to whole, aligned vectors, with room for one more neuron at either end.
class SheetRunner {
 public:
  void run(const PcnnJob& job, const Box& box) {
    const Coefficients coefficients = job.coefficients;
    resize(box.size().x, box.size().y);
    for (int y = 0; y < height_; ++y)
      std::copy_n(&job.stimulus[box.low + Int3{0, y, 0}], width_, &stimulus_[y * pitch_]);
    int max_activity = 0;
    for (int y = 0; y < height_; ++y) max_activity = max(max_activity, update_state<true>(coefficients, y));
    for (int i = 1; i < coefficients.iterations; ++i) {
      const PulseGenerator generator = coefficients.generator(std::exchange(max_activity, 0));
      fire(generator, 0);
      for (int y = 0; y < height_; ++y) {
        if (y + 1 < height_) fire(generator, y + 1);
        max_activity = max(max_activity, update_state<false>(coefficients, y));
      }
    }
    for (int y = 0; y < height_; ++y) {
      fire(coefficients.generator(max_activity), y);
      std::transform(outputs(y), outputs(y) + width_, &job.out[box.low + Int3{0, y, 0}],
                     [](float level) { return static_cast<u8>(level); });
    }
  }

 private:
  enum Array { kFeeding, kLinking, kThreshold, kActivity, kArrays };
  static constexpr i64 kOutputRows = 3;

  void resize(int width, int height) {
    width_ = width;
    height_ = height;
    padded_ = round_up(width, kLanes);
    pitch_ = padded_ + kLanes;
    const std::size_t floats = pitch_ * (i64{kArrays} * height + kOutputRows + 1) + i64{2} * kLanes;
    stimulus_.resize(max<std::size_t>(stimulus_.size(), pitch_ * height));
    storage_.resize(max(storage_.size(), floats));
    void* start = storage_.data() + kLanes;
    std::size_t room = kLanes * sizeof(float);
    first_ = static_cast<float*>(std::align(room, 0, start, room));
  }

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

  /// Advances the neurons of row `y` by one iteration, and returns the bit pattern of their greatest activity
  /// ξ.
  template <bool kFirst>
  int update_state(const Coefficients& coefficients, int y) {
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
      const State state =
          kFirst ? Coefficients::first_state(stimulus[x])
                 : coefficients.next_state({feeding[x], linking[x], threshold[x]}, stimulus[x],
                                           [&](int dx, int dy) { return (around[dy + 1] + dx)[x]; });
      const float xi = coefficients.activity(state);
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

  int width_ = 0, height_ = 0, padded_ = 0;
  i64 pitch_ = 0;
  /// The neurons' stimuli are kept as ints, because bytes would make the compiler process 64 neurons at a
  /// time.
  std::vector<int> stimulus_;
  std::vector<float> storage_;
  float* first_ = nullptr;
};

void run_on_cpu(Executor& executor, const PcnnJob& job) {
  executor.parallel_for(std::ssize(job.sheets), [&](i64 begin, i64 end) {
    SheetRunner runner;
    vectorised([&] {
      for (const Box& box : job.sheets.subspan(begin, end - begin)) runner.run(job, box);
    });
  });
}

}  // namespace
}  // namespace neuron

Volume<u8> pcnn(const Volume<u8>& stimulus, std::span<const Box> sheets, const PcnnParameters& parameters) {
  Executor& executor = stimulus.executor();
  auto out = Volume<u8>::zeros(executor, stimulus.size());
  const neuron::PcnnJob job{neuron::Coefficients::of(parameters), stimulus.view(), sheets, out.view()};
  dispatch(
      executor, {static_cast<int>(sheets.size()), 1, 1},
      [&](const auto& stream) { neuron::run_on_gpu(stream, executor, job); },
      [&] { neuron::run_on_cpu(executor, job); });
  return out;
}

Volume<u8> pcnn(const Volume<u8>& stimulus, const PcnnParameters& parameters) {
  const Int3 size = stimulus.size();
  std::vector<Box> slices;
  for (int z = 0; z < size.z && !is_empty(size); ++z) slices.push_back({{0, 0, z}, {size.x, size.y, z + 1}});
  return pcnn(stimulus, slices, parameters);
}

float neutral_stimulus(const PcnnParameters& parameters) {
  const auto coefficients = neuron::Coefficients::of(parameters);
  const auto activity = [&](int stimulus, float output) {
    neuron::State state = neuron::Coefficients::first_state(stimulus);
    for (int i = 1; i < coefficients.iterations; ++i)
      state = coefficients.next_state(state, stimulus, [&](int, int) { return output; });
    return coefficients.activity(state);
  };
  const float half = activity(255, coefficients.levels) / 2;
  int stimulus = 0;
  while (stimulus < 255 && activity(stimulus, (coefficients.levels + 1) / 2) < half) ++stimulus;
  return static_cast<float>(stimulus) / 255;
}

}  // namespace gpuseg
