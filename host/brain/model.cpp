#include "host/brain/model.h"

#include "kernels/image/mask.h"

namespace gpuseg::brain {
namespace {

Classified classify_inputs(const Model& model, const Mask& mask, std::span<const Input> inputs,
                           bool with_scores) {
  Executor& executor = mask.executor();
  std::vector<u8> labels;
  labels.reserve(model.tissues.size());
  for (const Tissue& tissue : model.tissues) labels.push_back(static_cast<u8>(tissue.label));
  Classified out{{executor, mask.size()}, {}};
  if (with_scores)
    out.scores = Volume<float>(executor, mask.size() * Int3{1, 1, static_cast<int>(labels.size())});
  const ClassifyJob job{mask.view(), inputs, labels, out.labels.data(), out.scores.data()};
  std::visit([&](const auto& classifier) { classify(executor, classifier, job); }, model.classifier);
  return out;
}

}  // namespace

Classified classify(const Model& model, const FeaturePlanes& features, bool with_scores) {
  return classify_inputs(model, features.mask, features.inputs, with_scores);
}

std::vector<u8> classify_rows(Executor& executor, const Model& model, const std::vector<u8>& rows) {
  if (rows.empty()) return {};
  // The rows are transposed into one plane for each input, padded to a multiple of 32 examples.
  const int width = input_count(model.features);
  const i64 count = std::ssize(rows) / width;
  const Int3 size{kWordBits, static_cast<int>(ceil_div<i64>(count, kWordBits)), 1};
  std::vector<u8> bytes(width * voxel_count(size));
  for (i64 i = 0; i < std::ssize(rows); ++i) bytes[i % width * voxel_count(size) + i / width] = rows[i];
  const auto planes = Volume<u8>::upload(executor, bytes, size * Int3{1, 1, width});
  std::vector<Input> inputs(width);
  for (int i = 0; i < width; ++i) inputs[i].plane = planes.view().row(0, i);
  return classify_inputs(model, box_mask(executor, size, Box::whole(size)), inputs, false)
      .labels.download(0, count);
}

}  // namespace gpuseg::brain
