#include "host/brain/structures.h"

#include "embedded_structure_network.h"
#include "host/brain/frame.h"
#include "kernels/brain/structures.h"
#include "kernels/image/resample.h"
#include "kernels/nn/network.h"

namespace gpuseg::brain {
namespace {

struct StructureInfo {
  Structure structure;
  const char* name;
  const char* colour;
  Region region;
};

/// The names and colours are those of FreeSurfer 7's lookup table. A paired structure's name lacks its side.
constexpr StructureInfo kStructures[] = {
    {Structure::kCerebralWhite, "Cerebral-White-Matter", "#f5f5f5", kWhiteRegion},
    {Structure::kCerebralCortex, "Cerebral-Cortex", "#cd3e4e", kCortexRegion},
    {Structure::kLateralVentricle, "Lateral-Ventricle", "#781286", kVentricleRegion},
    {Structure::kTemporalHorn, "Inf-Lat-Vent", "#c43afa", kVentricleRegion},
    {Structure::kCerebellarWhite, "Cerebellum-White-Matter", "#dcf8a4", kCerebellumRegion},
    {Structure::kCerebellarCortex, "Cerebellum-Cortex", "#e69422", kCerebellumRegion},
    {Structure::kThalamus, "Thalamus", "#00760e", kDeepGreyRegion},
    {Structure::kCaudate, "Caudate", "#7abadc", kDeepGreyRegion},
    {Structure::kPutamen, "Putamen", "#ec0db0", kDeepGreyRegion},
    {Structure::kPallidum, "Pallidum", "#0c30ff", kWhiteRegion},
    {Structure::kThirdVentricle, "3rd-Ventricle", "#ccb68e", kVentricleRegion},
    {Structure::kFourthVentricle, "4th-Ventricle", "#2acca4", kVentricleRegion},
    {Structure::kBrainstem, "Brain-Stem", "#779fb0", kBrainstemRegion},
    {Structure::kHippocampus, "Hippocampus", "#dcd814", kCortexRegion},
    {Structure::kAmygdala, "Amygdala", "#67ffff", kCortexRegion},
    {Structure::kOuterCsf, "CSF", "#3c3c3c", kOuterCsfRegion},
    {Structure::kAccumbens, "Accumbens-area", "#ffa500", kCortexRegion},
    {Structure::kVentralDiencephalon, "VentralDC", "#a52a2a", kWhiteRegion},
    {Structure::kLesion, "WM-hypointensities", "#c846ff", kWhiteRegion}};

const nn::Unet& structure_unet() {
  static const nn::Unet built_in(embedded::structure_network());
  return built_in;
}

/// Runs the structure U-Net on one side's box. `side` is 1 for the right, and −1 for the left.
nn::Logits deep_logits(const PreprocessedBrain& brain, const Frame& frame, double side) {
  // The U-Net's input is 1 at this normalised intensity, in 256ths.
  constexpr float kUnit = 165 * 256;
  Executor& executor = brain.mask.executor();
  const Image<u16> box =
      resample(ImageView<u16>{executor, brain.normalised.view(), frame.brain},
               grid_around(to_double(DeepLogits::kCentre), DeepLogits::kSize, 1),
               {.interpolation = Interpolation::kLinear, .affine = AffineTransform::scaling({side, 1, 1})});
  return nn::logits_of(structure_unet(),
                       generate(executor, box.size(), nn::ToInput{box.view(), 0.0F, kUnit}));
}

}  // namespace

std::vector<Tissue> structure_names() {
  std::vector<Tissue> names;
  for (const auto& [structure, name, colour, region] : kStructures) {
    const auto left = static_cast<int>(structure);
    const bool is_paired = on_the_right(structure) != left;
    names.push_back({left, (is_paired ? "Left-" : "") + std::string(name), colour});
    if (is_paired) names.push_back({on_the_right(structure), "Right-" + std::string(name), colour});
  }
  std::ranges::sort(names, {}, &Tissue::label);
  return names;
}

std::vector<Tissue> region_names() {
  return {{kVentricleRegion, "ventricles", "#56b4e9"}, {kDeepGreyRegion, "deepGrey", "#009e73"},
          {kCortexRegion, "cortex", "#e69f00"},        {kCerebellumRegion, "cerebellum", "#cc79a7"},
          {kBrainstemRegion, "brainstem", "#f0e442"},  {kWhiteRegion, "cerebralWhite", "#f2f0e6"},
          {kOuterCsfRegion, "outerCSF", "#0072b2"}};
}

std::optional<Volume<u8>> find_structures(const PreprocessedBrain& brain, const Volume<u8>& labels) {
  constexpr Resampling kLinear{Interpolation::kLinear, Beyond::kNearest};
  const std::optional<Frame> frame = brain.priors ? find_frame(brain) : std::nullopt;
  if (!frame) return std::nullopt;
  Executor& executor = labels.executor();
  const HeadAnatomy& head = *brain.priors;
  const auto on_brain = [&](const nn::Lead& lead) {
    return resample(Image(generate(executor, head.grid().size, lead), head.grid()), brain.grid, kLinear);
  };
  const Image<u8> lesion = on_brain(health_lead(head.logits.view(), kLesionAnswer));
  const Image<u8> hindbrain = on_brain(hindbrain_lead(head.logits.view()));
  const Image<u8> right = resample(frame->right, frame->brain, kLinear);
  const nn::Logits left_box = deep_logits(brain, *frame, -1);
  const nn::Logits right_box = deep_logits(brain, *frame, 1);
  const auto& [axes, origin] = frame->brain.to_world;
  auto structures = Volume<u8>::zeros(executor, labels.size());
  for_each(brain.mask, AssignStructure{labels.view(),
                                       brain.normalised_bytes.view(),
                                       head.seen_from(brain.grid),
                                       lesion.view(),
                                       hindbrain.view(),
                                       right.view(),
                                       {left_box.view(), right_box.view()},
                                       to_float(origin),
                                       {to_float(axes[0]), to_float(axes[1]), to_float(axes[2])},
                                       structures.view()});
  return structures;
}

Volume<u8> regions_of(const Volume<u8>& structures) {
  std::vector<u8> region_of(256);
  for (const StructureInfo& info : kStructures)
    region_of[static_cast<int>(info.structure)] = region_of[on_the_right(info.structure)] = info.region;
  const auto table = Volume<u8>::upload(structures.executor(), region_of);
  return generate(structures.executor(), structures.size(), MergeStructures{structures.view(), table.view()});
}

}  // namespace gpuseg::brain
