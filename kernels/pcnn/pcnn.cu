// The pulse-coupled neural network (PCNN) in CUDA. The output Y needs the sheet's maximum activity ξ, so a
// launch must end after each state update. Each launch therefore computes the previous iteration's Y and then
// the next state. A thread marches down a strip four neurons wide, with ξ and Y in registers, and gets the
// columns beside it from the lanes beside it. Only the state goes through memory, in 16-byte words.
#include "kernels/core/launch.cuh"
#include "kernels/pcnn/pcnn_math.h"

namespace gpuseg::neuron {
namespace {

using cuda::kWarpThreads;
using cuda::kWholeWarp;
using cuda::lane_index;

constexpr int kThreads = 128;
constexpr int kQuad = 4;
/// A warp computes this many strips, since its first and last lanes only supply neighbours to the others.
constexpr int kWarpStrips = kWarpThreads - 2;
/// The loop over rows is unrolled this many times, so that the three rows of a window rotate through their
/// registers without being copied.
constexpr int kUnrolled = 3;

/// Describes how a sheet, which is a rectangle of neurons in one slice, is cut into strips. A strip is one
/// quad (four neurons) wide and `rows` high. Strips are numbered along x first.
struct alignas(16) SheetLayout {
  int first_strip;
  /// The sheet's state starts at this index in the state arrays, in which each row is padded to whole quads.
  int first_quad;
  int width, height;
  int rows;
  Int3 origin;
};

struct alignas(16) Quad {
  float of[kQuad];
};

struct States {
  Quad* feeding;
  Quad* linking;
  Quad* threshold;
};

struct Pass {
  Coefficients coefficients;
  View<const SheetLayout> sheets;
  int strips;
  View<const u8> stimulus;
  u32* stimulus_quads;
  /// The states before the pass are null when no earlier pass has stored any, and the states after it are
  /// null in the last pass.
  States before, after;
  /// This array holds each sheet's greatest activity ξ in the previous iteration, as a float's bit pattern.
  const int* last_peaks;
  int* peaks;
  View<u8> out;
};

/// The strip of a sheet that one thread computes.
struct Strip {
  int sheet = 0;
  SheetLayout layout;
  int quads, x, first_row, end_row;

  __device__ Strip(View<const SheetLayout> sheets, int index) {
    for (int step = 1 << highest_bit(sheets.size.x); step > 0; step >>= 1) {
      if (sheet + step < sheets.size.x && sheets[sheet + step].first_strip <= index) sheet += step;
    }
    layout = sheets[sheet];
    quads = ceil_div(layout.width, kQuad);
    x = (index - layout.first_strip) % quads * kQuad;
    first_row = (index - layout.first_strip) / quads * layout.rows;
    end_row = min(first_row + layout.rows, layout.height);
  }

  __device__ int quad_in(int y) const { return layout.first_quad + x / kQuad + y * quads; }
  __device__ bool has(int column) const { return x + column < layout.width; }
};

/// The values of four neurons in a row, and of their left and right neighbours. Beyond the sheet's edge the
/// nearest neuron repeats.
struct Row {
  float of[kQuad + 2];

  __device__ static Row around(Quad own, const Strip& strip) {
    GPUSEG_UNROLL
    for (int i = 1; i < kQuad; ++i) own.of[i] = strip.has(i) ? own.of[i] : own.of[i - 1];
    const float left = __shfl_up_sync(kWholeWarp, own.of[kQuad - 1], 1);
    const float right = __shfl_down_sync(kWholeWarp, own.of[0], 1);
    return {{strip.x > 0 ? left : own.of[0], own.of[0], own.of[1], own.of[2], own.of[3],
             strip.has(kQuad) ? right : own.of[kQuad - 1]}};
  }
};

/// Three consecutive rows of values, which hold the 3×3 windows of four neighbouring neurons.
struct ThreeRows {
  Row rows[3];

  __device__ void push(const Row& row) {
    rows[0] = rows[1];
    rows[1] = rows[2];
    rows[2] = row;
  }
  __device__ auto at(int column) const {
    return [this, column](int dx, int dy) { return rows[dy + 1].of[column + 1 + dx]; };
  }
};

struct Neurons {
  State of[kQuad];
  u32 stimuli;

  __device__ int stimulus(int column) const {
    return static_cast<int>(__byte_perm(stimuli, 0, 0x4440 + column));
  }
};

__device__ Neurons load(const Pass& pass, int quad) {
  Neurons neurons;
  neurons.stimuli = pass.stimulus_quads[quad];
  if (pass.before.feeding == nullptr) {
    GPUSEG_UNROLL
    for (int i = 0; i < kQuad; ++i) neurons.of[i] = Coefficients::first_state(neurons.stimulus(i));
    return neurons;
  }
  const Quad feeding = pass.before.feeding[quad];
  const Quad linking = pass.before.linking[quad];
  const Quad threshold = pass.before.threshold[quad];
  GPUSEG_UNROLL
  for (int i = 0; i < kQuad; ++i) neurons.of[i] = {feeding.of[i], linking.of[i], threshold.of[i]};
  return neurons;
}

/// Computes and stores the next states of four neurons, and raises each one's entry in `peaks` to its new
/// activity ξ.
__device__ void update(const Pass& pass, int quad, const Neurons& neurons, const ThreeRows& outputs,
                       Quad& peaks) {
  Quad feeding, linking, threshold;
  GPUSEG_UNROLL
  for (int i = 0; i < kQuad; ++i) {
    const State state = pass.coefficients.next_state(neurons.of[i], neurons.stimulus(i), outputs.at(i));
    feeding.of[i] = state.feeding;
    linking.of[i] = state.linking;
    threshold.of[i] = state.threshold;
    peaks.of[i] = fmaxf(peaks.of[i], pass.coefficients.activity(state));
  }
  pass.after.feeding[quad] = feeding;
  pass.after.linking[quad] = linking;
  pass.after.threshold[quad] = threshold;
}

__device__ void raise_peak(int& peak, float activity) {
  if (__float_as_int(activity) > *static_cast<volatile int*>(&peak))
    atomicMax(&peak, __float_as_int(activity));
}

/// Copies the stimuli into words of four neurons, and finds each sheet's greatest activity ξ in the first
/// iteration.
__global__ void __launch_bounds__(kThreads) pcnn_start_kernel(Pass pass) {
  const auto index = static_cast<int>(blockIdx.x * kThreads + threadIdx.x);
  if (index >= pass.strips) return;
  const Strip strip(pass.sheets, index);
  const u8* row = &pass.stimulus[strip.layout.origin + Int3{strip.x, strip.first_row, 0}];
  u32 brightest = 0;
  for (int y = strip.first_row; y < strip.end_row; ++y, row += pass.stimulus.size.x) {
    u32 word = 0;
    GPUSEG_UNROLL
    for (int i = 0; i < kQuad; ++i) {
      const u32 stimulus = strip.has(i) ? row[i] : 0;
      word |= stimulus << 8 * i;
      brightest = max(brightest, stimulus);
    }
    pass.stimulus_quads[strip.quad_in(y)] = word;
  }
  raise_peak(pass.peaks[strip.sheet],
             pass.coefficients.activity(Coefficients::first_state(static_cast<int>(brightest))));
}

__global__ void __launch_bounds__(kThreads) pcnn_kernel(Pass pass) {
  const int index =
      static_cast<int>((blockIdx.x * kThreads + threadIdx.x) / kWarpThreads) * kWarpStrips + lane_index() - 1;
  const Strip strip(pass.sheets, clamp(index, 0, pass.strips - 1));
  const bool writes = lane_index() > 0 && lane_index() <= kWarpStrips && index < pass.strips;
  const int end_row = writes ? strip.end_row : 0;
  const int last_row = strip.layout.height - 1;
  const PulseGenerator generator = pass.coefficients.generator(pass.last_peaks[strip.sheet]);

  Neurons neurons[3] = {};  // The last three rows of neurons that were loaded are kept here, oldest first.
  ThreeRows activities{}, outputs{};
  const auto load_row = [&](int y) {
    neurons[0] = neurons[1];
    neurons[1] = neurons[2];
    neurons[2] = load(pass, strip.quad_in(clamp(y, 0, last_row)));
    Quad own;
    GPUSEG_UNROLL
    for (int i = 0; i < kQuad; ++i) own.of[i] = pass.coefficients.activity(neurons[2].of[i]);
    activities.push(Row::around(own, strip));
  };
  const auto fire_row = [&](int y) {
    load_row(y + 1);
    Quad own;
    GPUSEG_UNROLL
    for (int i = 0; i < kQuad; ++i) {
      const float output = generator.fire(activities.at(i));
      own.of[i] = y <= last_row ? output : outputs.rows[2].of[i + 1];
    }
    outputs.push(Row::around(own, strip));
  };

  load_row(strip.first_row - 2);
  load_row(strip.first_row - 1);
  fire_row(strip.first_row - 1);
  fire_row(strip.first_row);
  if (strip.first_row == 0) outputs.rows[1] = outputs.rows[2];
  Quad peaks{};
  GPUSEG_NO_UNROLL
  for (int y = strip.first_row; __any_sync(kWholeWarp, y < end_row) != 0;) {
    GPUSEG_UNROLL
    for (int i = 0; i < kUnrolled; ++i, ++y) {
      fire_row(y + 1);
      if (y >= end_row) continue;
      if (pass.after.feeding != nullptr) {
        update(pass, strip.quad_in(y), neurons[0], outputs, peaks);
        continue;
      }
      u8* out = &pass.out[strip.layout.origin + Int3{strip.x, y, 0}];
      GPUSEG_UNROLL
      for (int column = 0; column < kQuad; ++column) {
        if (strip.has(column)) out[column] = static_cast<u8>(outputs.at(column)(0, 0));
      }
    }
  }
  GPUSEG_UNROLL
  for (int i = 1; i < kQuad; ++i) peaks.of[0] = strip.has(i) ? fmaxf(peaks.of[0], peaks.of[i]) : peaks.of[0];
  raise_peak(pass.peaks[strip.sheet], peaks.of[0]);
}

}  // namespace

void run_on_gpu(const Stream& stream, Executor& executor, const PcnnJob& job) {
  // A strip is at most this many rows high. Tall strips waste less work, since each strip also computes four
  // rows of ξ and two rows of Y that belong to its neighbours.
  constexpr int kMaxRows = 48;
  std::vector<SheetLayout> layouts;
  int strips = 0;
  int quads = 0;
  for (const Box& box : job.sheets) {
    const Int3 size = box.size();
    const int rows = round_up(ceil_div(size.y, ceil_div(size.y, kMaxRows)), kUnrolled);
    layouts.push_back({strips, quads, size.x, size.y, rows, box.low});
    strips += ceil_div(size.x, kQuad) * ceil_div(size.y, rows);
    quads += ceil_div(size.x, kQuad) * size.y;
  }
  const auto sheets = Volume<SheetLayout>::upload(executor, layouts);
  Volume<u32> stimulus_quads(executor, quads);
  Volume<Quad> states(executor, {quads, 3, 2});
  const auto states_of = [&, view = states.view()](int iteration) {
    if (iteration == 0 || iteration == job.coefficients.iterations) return States{};
    return States{view.row(0, iteration % 2), view.row(1, iteration % 2), view.row(2, iteration % 2)};
  };
  auto peaks = Volume<int>::zeros(executor, {sheets.size().x, job.coefficients.iterations + 1, 1});
  for (int i = 0; i <= job.coefficients.iterations; ++i) {
    const Pass pass{job.coefficients,
                    sheets.view(),
                    strips,
                    job.stimulus,
                    stimulus_quads.data(),
                    states_of(max(i - 1, 0)),
                    states_of(i),
                    peaks.view().row(i - 1, 0),
                    peaks.view().row(i, 0),
                    job.out};
    const int per_block = i == 0 ? kThreads : kThreads / kWarpThreads * kWarpStrips;
    cuda::launch(i == 0 ? pcnn_start_kernel : pcnn_kernel, stream, ceil_div(strips, per_block), kThreads,
                 pass);
  }
}

}  // namespace gpuseg::neuron
