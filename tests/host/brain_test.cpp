// The brain pipeline and training, on phantoms that the built-in model has not seen.
#include "host/brain/brain.h"

#include "host/api/self_check.h"
#include "host/brain/training/trainer.h"
#include "host/measure/brain_measures.h"
#include "host/phantom/brain_phantom.h"
#include "tests/support/testing.h"

namespace gpuseg::test {
namespace {

using phantom::BrainSpec;
using phantom::Phantom;

Executor& cpu() {
  static CpuExecutor executor;
  return executor;
}

BrainSpec spec_of(float voxel_mm, u64 seed = 7) {
  BrainSpec spec;
  spec.seed = seed;
  spec.voxel_mm = all_axes(voxel_mm);
  return spec;
}

Phantom make(const BrainSpec& spec) { return phantom::make_brain(spec, cpu()); }

const Phantom& ordinary() {
  static const Phantom brain = make(spec_of(1.3F));
  return brain;
}

std::vector<u8> label(const Phantom& brain, const brain::Model& model = brain::Model::built_in()) {
  auto scan = brain.reader();
  return label_brain(cpu(), scan, model);
}

/// The labels after each value has been changed; NaN and 0 stand for the background.
template <class Change>
std::vector<u8> label_changed(const Phantom& brain, const Change& change,
                              const brain::Model& model = brain::Model::built_in()) {
  std::vector<float> values(brain.scan.size());
  std::transform(brain.scan.begin(), brain.scan.end(), values.begin(),
                 [&](i16 value) { return change(static_cast<float>(value)); });
  MemoryScan<float> scan(brain.geometry, VoxelType::kF32, std::move(values));
  return label_brain(cpu(), scan, model);
}

double worst_dice(const std::vector<u8>& labels, const std::vector<u8>& truth) {
  return std::min({dice(labels, truth, 1), dice(labels, truth, 2), dice(labels, truth, 3)});
}

double agreement(const std::vector<u8>& a, const std::vector<u8>& b) {
  return 1 - static_cast<double>(count_differences(a, b)) /
                 static_cast<double>(std::ssize(b) - std::count(b.begin(), b.end(), 0));
}

float inverted(float value) { return value > 0 ? 4500 - value : 0; }

train::Trained train_on(const Phantom& brain, const std::vector<u8>& labels, const char* features, bool bayes,
                        Executor& executor = cpu(), u64 seed = 1) {
  train::Trainer trainer(executor, {train::feature_set(features), bayes, seed, 40'000, 600});
  auto scan = brain.reader();
  trainer.add(trainer.prepare(scan, nullptr), labels);
  return trainer.fit([](double) {});
}

}  // namespace

TEST_CASE("the built-in model labels brains at any noise and non-uniformity") {
  for (const auto& [noise, non_uniformity, floor] :
       {std::tuple{0.0F, 0.0F, 0.96}, {0.01F, 0.9F, 0.94}, {0.09F, 0.4F, 0.89}}) {
    BrainSpec spec = spec_of(1);
    spec.noise = noise;
    spec.non_uniformity = non_uniformity;
    spec.unevenness = 0;
    INFO(spec.noise << " and " << spec.non_uniformity);
    const Phantom brain = make(spec);
    auto reader = brain.reader();
    DeviceScan scan(cpu(), reader);
    StageTimes times;
    const brain::Segmentation found = brain::segment(scan, nullptr, brain::Model::built_in(), false, times);
    CHECK(worst_dice(found.label_map().download(), brain.truth) > floor);
    Measurements measured;
    measure_intensities(found.brain, found.labels, brain::kUsualOrder, brain.geometry, measured);
    CHECK(std::abs(measured.brain.non_uniformity_percent.value() - 100 * non_uniformity) <=
          12 * non_uniformity);
    CHECK(std::abs(measured.brain.noise_percent.value() - 100 * noise) < 0.3);
    CHECK_FALSE(found.brain.whole_head);
  }
}

TEST_CASE("a scan without bias is left as it is") {
  BrainSpec spec = spec_of(1.3F);
  spec.non_uniformity = spec.unevenness = 0;
  const Phantom brain = make(spec);
  auto reader = brain.reader();
  DeviceScan scan(cpu(), reader);
  StageTimes times;
  const std::vector<float> corrected =
      brain::segment(scan, nullptr, brain::Model::built_in(), false, times).corrected().download();
  i64 changed = 0;
  for (std::size_t i = 0; i < corrected.size(); ++i)
    changed += std::abs(corrected[i] - static_cast<float>(brain.scan[i])) < 0.5F ? 0 : 1;
  CHECK(changed == 0);
}

TEST_CASE("the range of values, the background and hot voxels do not matter") {
  const std::vector<u8> expected = label(ordinary());
  CHECK(agreement(label_changed(ordinary(), [](float v) { return v * 1e-20F; }), expected) > 0.995);
  CHECK(agreement(label_changed(ordinary(), [](float v) { return v > 0 ? v * 1e20F : NAN; }), expected) >
        0.995);
  CHECK(agreement(label_changed(ordinary(), [](float v) { return v > 0 ? (v - 2200.5F) / 700 : 0; }),
                  expected) > 0.97);
  CHECK(agreement(label_changed(ordinary(), [](float v) { return v - 9000; }), expected) > 0.97);
  Random random(1);
  CHECK(agreement(label_changed(ordinary(), [&](float v) { return random.chance(2e-5F) ? 500 * v : v; }),
                  expected) > 0.99);
}

TEST_CASE("the order of the axes does not matter") {
  const auto turn = [](Int3 p, Int3 size) { return Int3{p.y, size.y - 1 - p.z, p.x}; };
  const Int3 size = ordinary().geometry.size;
  Phantom turned = ordinary();
  turned.geometry.size = {size.z, size.x, size.y};
  turned.scan = make_grid<i16>(turned.geometry.size, [&](Int3 p) {
                  return ordinary().scan[offset_of(turn(p, size), size)];
                }).values;
  const std::vector<u8> labels = label(ordinary());
  CHECK(agreement(label(turned), make_grid<u8>(turned.geometry.size, [&](Int3 p) {
                                   return labels[offset_of(turn(p, size), size)];
                                 }).values) > 0.97);
}

TEST_CASE("thick slices, and part of a brain, work") {
  BrainSpec spec = spec_of(1);
  spec.voxel_mm.z = 4;
  const Phantom thick = make(spec);
  CHECK(worst_dice(label(thick), thick.truth) > 0.85);
  for (const int slices : {20, 1}) {
    INFO(slices);
    Phantom slab = ordinary();
    slab.geometry.size.z = slices;
    const i64 first = 60 * slice_area(slab.geometry.size);
    slab.scan.assign(&ordinary().scan[first], &ordinary().scan[first + voxel_count(slab.geometry.size)]);
    slab.truth.assign(&ordinary().truth[first], &ordinary().truth[first + voxel_count(slab.geometry.size)]);
    CHECK(worst_dice(label(slab), slab.truth) > (slices > 1 ? 0.9 : 0.8));
  }
}

TEST_CASE("the brain is extracted from a whole head") {
  BrainSpec spec = spec_of(1.3F);
  spec.whole_head = true;
  spec.non_uniformity = 0.4F;
  const Phantom head = make(spec);
  const std::vector<u8> labels = label(head);
  CHECK(dice(labels, head.truth, 2) > 0.92);
  CHECK(dice(labels, head.truth, 3) > 0.96);
}

TEST_CASE("another contrast, a mask and noise are refused") {
  CHECK_ERROR(label_changed(ordinary(), inverted), "gpuseg train");
  CHECK_ERROR(label_changed(ordinary(), [](float v) { return v > 0 ? 1.0F : 0.0F; }), "not a scan");
  Random random(2);
  CHECK_ERROR(label_changed(ordinary(), [&](float v) { return v > 0 ? 500 + 40 * random.normal() : 0; }),
              "gpuseg train");
  CHECK_ERROR(label_changed(ordinary(), [&](float) { return 500 + 40 * random.normal(); }), "gpuseg train");
  CHECK_ERROR(label_changed(ordinary(), [](float) { return 7.0F; }), "shows nothing");
}

TEST_CASE("probabilities add up, and the highest is the label") {
  auto reader = ordinary().reader();
  DeviceScan scan(cpu(), reader);
  StageTimes times;
  const brain::Segmentation found = brain::segment(scan, nullptr, brain::Model::built_in(), true, times);
  const std::vector<u8> labels = found.label_map().download();
  const std::vector<u8> maps[] = {found.probability(0, 1).download(), found.probability(1, 2).download(),
                                  found.probability(2, 3).download()};
  i64 wrong = 0;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    const int sum = maps[0][i] + maps[1][i] + maps[2][i];
    const bool right = labels[i] == 0
                           ? sum == 0
                           : std::abs(sum - 255) <= 1 &&
                                 maps[labels[i] - 1][i] == std::max({maps[0][i], maps[1][i], maps[2][i]});
    wrong += right ? 0 : 1;
  }
  CHECK(wrong == 0);
}

TEST_CASE("every feature set and classifier learns from half a brain") {
  const Phantom brain = make(spec_of(2));
  std::vector<u8> half = brain.truth;
  for (std::size_t i = 0; i < half.size(); ++i)
    half[i] *= static_cast<int>(i) % brain.geometry.size.x < brain.geometry.size.x / 2 ? 1 : 0;
  for (const char* features : {"intensity", "neighbours", "entropy", "neighbour-entropy", "all"}) {
    for (const bool bayes : {false, true}) {
      INFO(std::string(features) << (bayes ? " by Bayes" : ""));
      const train::Trained trained = train_on(brain, half, features, bayes);
      const double found = dice(label(brain, brain::Model::parse(trained.model.to_text())), brain.truth, 3);
      CHECK(found > (bayes ? 0.8 : 0.92));
      CHECK(std::abs(trained.held_out_dice.at(2) - found) < 0.06);
    }
  }
}

TEST_CASE("a trained model takes another contrast and its own labels") {
  Phantom brain = make(spec_of(2));
  for (i16& value : brain.scan) value = static_cast<i16>(inverted(value));
  for (u8& tissue : brain.truth) tissue *= 40;
  const brain::Model model = train_on(brain, brain.truth, "all", false).model;
  CHECK(model.tissues.at(2).name == "label120");
  CHECK(dice(label(brain, model), brain.truth, 120) > 0.92);
  CHECK_ERROR(train_on(brain, std::vector<u8>(brain.truth.size(), 1), "intensity", true),
              "fewer than two labels");
  CHECK_ERROR(train_on(brain, std::vector<u8>(brain.truth.size(), 0), "intensity", true),
              "no labelled voxel");
}

TEST_CASE("a damaged model file is refused") {
  const std::string good = brain::Model::built_in().to_text();
  CHECK(brain::Model::parse(good).to_text() == good);
  const auto changed = [&](const std::string& from, const std::string& to) {
    return std::string(good).replace(good.find(from), from.size(), to);
  };
  CHECK_ERROR(brain::Model::parse(good.substr(0, good.size() / 2)), "cut short");
  CHECK_ERROR(brain::Model::parse("[1]"), "not a model");
  CHECK_ERROR(brain::Model::parse(std::string(100000, '[')), "nested");
  CHECK_ERROR(brain::Model::parse(changed("\"format\": 2", "\"format\": 3")), "later gpuseg");
  CHECK_ERROR(brain::Model::parse(changed("\"entropy\",", "")), "number of rows");
  CHECK_ERROR(brain::Model::parse(changed("\"CSF\"", "\"../x\"")), "letters and digits");
  CHECK_ERROR(brain::Model::parse(changed("\"label\":1", "\"label\":300")), "from 1 to 255");
  CHECK_ERROR(brain::Model::parse(changed("\"needs_t1\"", "\"other\"")), "damaged");
}

TEST_ON_BOTH("the brain pipeline and training give the CPU's results bit for bit") {
  BrainSpec spec = spec_of(3.6F);
  const Phantom brain = make(spec);
  spec.whole_head = true;
  const Phantom head = make(spec);
  const auto run = [&](Executor& on) {
    const brain::Model bayes = train_on(brain, brain.truth, "all", true, on).model;
    std::vector<float> out;
    for (const auto& [phantom, model] : {std::pair{&head, &brain::Model::built_in()}, {&brain, &bayes}}) {
      auto reader = phantom->reader();
      DeviceScan scan(on, reader);
      StageTimes times;
      const brain::Segmentation found = brain::segment(scan, nullptr, *model, true, times);
      CHECK(dice(found.label_map().download(), phantom->truth, 3) > 0.75);
      for (const std::vector<u8>& bytes :
           {found.label_map().download(), found.mask().download(), found.probability(1, 2).download()})
        out.insert(out.end(), bytes.begin(), bytes.end());
      for (const i64 count : brain::count_labels(found.labels, found.brain.mask))
        out.push_back(static_cast<float>(count));
      for (const float value : found.corrected().download()) out.push_back(value);
    }
    return out;
  };
  const std::vector<float> found = run(executor);
  const InstructionSet set = std::exchange(active_instruction_set(), best_instruction_set());
  CHECK(count_differences(found, run(cpu())) == 0);
  active_instruction_set() = set;
}

TEST_CASE("training depends on the seed, and not on the threads or the instruction set") {
  const Phantom brain = make(spec_of(3));
  const std::string expected = train_on(brain, brain.truth, "entropy", false).model.to_text();
  CHECK(train_on(brain, brain.truth, "entropy", false, cpu(), 2).model.to_text() != expected);
  CpuExecutor one(1);
  active_instruction_set() = min(InstructionSet::kAvx2, best_instruction_set());
  CHECK(train_on(brain, brain.truth, "entropy", false, one).model.to_text() == expected);
  active_instruction_set() = best_instruction_set();
}

}  // namespace gpuseg::test
