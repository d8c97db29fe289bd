// gpuseg-call times one call of the C++ library, for bench/interfaces.py. It takes the arguments of the
// matching gpuseg command.
#include <gpuseg/gpuseg.h>

#include <chrono>
#include <iostream>

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  const auto file = [&](std::size_t index) { return std::filesystem::path(words.at(index)); };
  const gpuseg::Session cpu{.device = "cpu"};
  const std::map<std::string, std::function<void()>> calls{
      {"tooth", [&] { gpuseg::label_tooth(file(1), {}, cpu); }},
      {"brain",
       [&] {
         gpuseg::BrainSettings settings{.structures = words.at(2) == "--structures"};
         if (words.at(2) == "--template") settings.template_image = file(3);
         gpuseg::label_brain(file(1), settings, cpu);
       }},
      {"change",
       [&] {
         gpuseg::study_changes({{file(1), file(2)}}, {.scans = {}, .folder = file(4), .force = true}, {},
                               cpu);
       }},
      {"info", [&] { gpuseg::describe_scan(file(1), cpu); }},
      {"measure", [&] { gpuseg::measure_labels(file(1), "", {}, {}, cpu); }},
      {"compare", [&] { gpuseg::compare(file(1), file(2), cpu); }},
      {"mesh", [&] { gpuseg::write_mesh(file(1), file(3), {.force = true}, cpu); }},
      {"phantom",
       [&] {
         gpuseg::write_phantom({.kind = words.at(1), .spacing_mm = std::stof(words.at(3)), .force = true},
                               file(5), cpu);
       }},
      {"train",
       [&] { gpuseg::train_model({.scans = {file(2)}, .labels = {file(4)}, .force = true}, file(6), cpu); }}};
  const auto start = std::chrono::steady_clock::now();
  calls.at(words.at(0))();
  std::cout << std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
