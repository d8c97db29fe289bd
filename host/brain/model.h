// A trained classifier with the features that it reads and the labels that it gives, and its file.
#pragma once

#include <filesystem>
#include <variant>

#include "host/brain/features.h"
#include "host/core/tissues.h"
#include "kernels/brain/classify.h"

namespace gpuseg::brain {

/// The latest version of the model file. It added the feature `priors`; a model without them is written as 1.
inline constexpr int kModelFormat = 2;

struct Model {
  FeatureSet features;
  std::vector<Tissue> tissues;  // one for each class
  std::variant<Perceptron, NaiveBayes> classifier;
  bool needs_t1 = false;
  std::string origin;  // what it was trained on

  [[nodiscard]] bool uses_priors() const { return has(features, Feature::kPriors); }

  static const Model& built_in();
  /// An InputError says what is wrong with a file that is damaged, or from a later version.
  static Model parse(std::string_view text);
  static Model load(const std::filesystem::path& path);
  [[nodiscard]] std::string to_text() const;
};

struct Classified {
  Volume<u8> labels;
  Volume<float> scores;  // if they were asked for
};

Classified classify(const Model& model, const FeaturePlanes& features, bool with_scores);
/// The labels of examples, each a row of all its inputs.
std::vector<u8> classify_rows(Executor& executor, const Model& model, const std::vector<u8>& rows);

}  // namespace gpuseg::brain
