// Fits the classifiers to examples. The result depends on the examples and the seed, and not on the processor
// or the number of threads.
#pragma once

#include "host/brain/training/examples.h"
#include "host/core/tissues.h"
#include "kernels/brain/classify.h"

namespace gpuseg::train {

struct Schedule {
  int steps = 0;  // Training takes this many steps, each on a batch of 512 examples.
  u64 seed = 1;
};

/// Trains a perceptron on the examples. Its class i stands for `tissues[i]`.
Perceptron fit_perceptron(const Examples& examples, const std::vector<Tissue>& tissues,
                          const Schedule& schedule, Executor& executor,
                          const std::function<void(double)>& progress);

NaiveBayes fit_bayes(const Examples& examples, const std::vector<Tissue>& tissues);

}  // namespace gpuseg::train
