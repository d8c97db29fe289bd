// Tests the integer perceptron against the double-precision reference, and against one CPU thread.
#include <utility>

#include "kernels/brain/learning.h"
#include "kernels/image/mask.h"
#include "tests/support/testing.h"

namespace gpuseg::test {
namespace {

constexpr Int3 kSize{64, 11, 7};

/// A random perceptron and its inputs, which are the 3×3×3 windows of `windowed` planes, the single voxels of
/// `plain` other planes, and one constant.
struct Problem {
  int classes;
  std::vector<Bytes> planes;
  /// Each input is given by its plane's index and its offset from the voxel.
  std::vector<std::pair<int, Int3>> taps;
  Perceptron net;

  static constexpr int kConstant = 150;

  Problem(int class_count, int windowed, int plain) : classes(class_count) {
    Random random(classes);
    for (int plane = 0; plane < windowed + plain; ++plane) {
      planes.push_back(plane == 0 ? layered_ball(kSize, 30)
                                  : make_grid<u8>(kSize, [&](Int3) { return random.below(256); }));
      for (int i = 0; i < kWindowVoxels; ++i) {
        if (plane < windowed || i == kWindowCentre) taps.emplace_back(plane, window_step(i));
      }
    }
    planes[0].each([&](int x, int y, int z) {
      planes[0](x, y, z) *= Box::whole(kSize).grown(-1).contains({x, y, z}) ? 1 : 0;
    });
    net.inputs = static_cast<int>(taps.size()) + 1;
    net.weights.resize(Perceptron::layer(Perceptron::kLayers, net.inputs).start);
    for (float& weight : net.weights) weight = 0.2F * random.normal();
  }

  struct Output {
    std::vector<u8> labels, chance_of_last;
    std::vector<float> scores;

    bool operator==(const Output&) const = default;
  };

  [[nodiscard]] Output run(Executor& executor) const {
    std::vector<Volume<u8>> there;
    there.reserve(planes.size());
    for (const Bytes& plane : planes) there.push_back(upload(executor, plane));
    std::vector<Input> inputs;
    inputs.reserve(taps.size() + 1);
    for (const auto& [plane, step] : taps) inputs.push_back({there[plane].data(), step});
    inputs.push_back({nullptr, {}, kConstant});
    std::vector<u8> class_labels;
    for (int c = 1; c <= classes; ++c) class_labels.push_back(static_cast<u8>(3 * c));
    Volume<u8> labels(executor, kSize);
    auto scores = Volume<float>::zeros(executor, kSize * Int3{1, 1, classes});
    classify(executor, net,
             {bytes_between(there[0], 1).view(), inputs, class_labels, labels.data(), scores.data()});
    Output output{labels.download(), probability_of(classes - 1, scores, labels).download(),
                  scores.download()};
    for (std::size_t i = 0; i < output.scores.size(); ++i)
      output.scores[i] = output.labels[i % output.labels.size()] != 0 ? output.scores[i] : 0;
    return output;
  }

  [[nodiscard]] std::vector<double> reference_scores(Int3 p) const {
    std::vector<double> inputs;
    inputs.reserve(taps.size() + 1);
    for (const auto& [plane, step] : taps)
      inputs.push_back(input_of(planes[plane](p.x + step.x, p.y + step.y, p.z + step.z)));
    inputs.push_back(input_of(kConstant));
    return reference::perceptron(layers_of(net, classes), inputs);
  }
};

}  // namespace

TEST_ON_BOTH(
    "the perceptron's scores are near the reference's, and its labels and probabilities follow them") {
  const Problem problem(5, 1, 3);
  const Problem::Output found = problem.run(executor);
  double errors = 0;
  double squares = 0;
  for (int i = 0; i < voxel_count(kSize); ++i) {
    if (problem.planes[0].values[i] == 0) {
      REQUIRE(found.labels[i] + found.chance_of_last[i] == 0);
      continue;
    }
    std::vector<double> scores;
    for (const double expected : problem.reference_scores(position_of(i, kSize))) {
      scores.push_back(found.scores[std::ssize(scores) * voxel_count(kSize) + i]);
      errors += square(scores.back() - expected);
      squares += square(expected);
    }
    double odds = 0;
    for (const double score : scores) odds += std::exp(score - scores.back());
    REQUIRE(scores[found.labels[i] / 3 - 1] == std::ranges::max(scores));
    REQUIRE(std::abs(found.chance_of_last[i] - 255 / odds) < 0.55);
  }
  CHECK(std::sqrt(errors / squares) < 0.01);
}

TEST_ON_BOTH("the perceptron gives the same bits as one CPU thread, for any inputs and classes") {
  CpuExecutor one(1);
  for (const Problem& problem :
       {Problem(3, 1, 12), {2, 0, 1}, {kMaxClasses, kMaxWindowedPlanes, 15}, {9, 0, 17}}) {
    INFO(problem.classes);
    const Problem::Output found = problem.run(executor);
    const InstructionSet set = std::exchange(active_instruction_set(), InstructionSet::kBaseline);
    CHECK(found == problem.run(one));
    active_instruction_set() = set;
  }
}

TEST_ON_BOTH("training gives the same weights as one CPU thread") {
  const Problem problem(5, 0, 6);
  Random random(2);
  const Bytes rows = make_grid<u8>({problem.net.inputs, 700, 1}, [&](Int3) { return random.below(256); });
  const Bytes classes =
      make_grid<u8>({rows.ny, 1, 1}, [&](Int3 p) { return rows(0, p.x, 0) % problem.classes; });
  const auto train = [&](Executor& on) {
    const Volume<u8> inputs = upload(on, rows);
    const Volume<u8> wanted = upload(on, classes);
    return learning::train(on, {inputs.view(), wanted.data(), problem.classes, 3, 1}, problem.net,
                           [](double) {})
        .weights;
  };
  const std::vector<float> found = train(executor);
  CHECK(count_differences(found, problem.net.weights) > 1000);
  CpuExecutor one(1);
  const InstructionSet set = std::exchange(active_instruction_set(), InstructionSet::kBaseline);
  CHECK(count_differences(found, train(one)) == 0);
  active_instruction_set() = set;
}

}  // namespace gpuseg::test
