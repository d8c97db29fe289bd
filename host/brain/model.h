// A brain model is a trained classifier, with the features that it reads and the labels that it gives.
#pragma once

#include <filesystem>
#include <variant>

#include "host/brain/features.h"
#include "host/core/tissues.h"
#include "kernels/brain/classify.h"

namespace gpuseg::brain {

/// This is the latest version of the model file. A model that does not use the feature `priors` is written as
/// version 1.
inline constexpr int kModelFormat = 2;

struct Model {
  FeatureSet features;
  std::vector<Tissue> tissues;  // Class i of the classifier stands for tissue i.
  std::variant<Perceptron, NaiveBayes> classifier;
  bool needs_t1 = false;
  std::string origin;  // This text says what the model was trained on.

  [[nodiscard]] bool uses_priors() const { return has(features, Feature::kPriors); }

  static const Model& built_in();
  /// Parses the text of a model file. Throws InputError if the text is damaged, or comes from a later
  /// version.
  static Model parse(std::string_view text);
  static Model load(const std::filesystem::path& path);
  [[nodiscard]] std::string to_text() const;
};

struct Classified {
  Volume<u8> labels;
  Volume<float> scores;  // If scores were asked for, `scores` holds a volume of log odds for each class.
};

Classified classify(const Model& model, const FeaturePlanes& features, bool with_scores);
/// Classifies examples, and returns their labels. `rows` holds all the inputs of one example after another.
std::vector<u8> classify_rows(Executor& executor, const Model& model, const std::vector<u8>& rows);

}  // namespace gpuseg::brain
