// Runs doctest. With no GPU the suite "cuda" is skipped, or with --need-gpu the run fails.
#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <algorithm>
#include <iostream>

#include "host/device/gpu.h"

int main(int argc, char** argv) {
  doctest::Context context(argc, argv);
  if (const gpuseg::GpuSurvey survey = gpuseg::find_gpus(); survey.gpus.empty()) {
    std::cout << "The suite \"cuda\" cannot run: " << survey.problem << '\n';
    if (std::count(argv, argv + argc, std::string_view("--need-gpu")) > 0) return 1;
    context.addFilter("test-suite-exclude", "cuda");
  }
  return context.run();
}
