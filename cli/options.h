// Options that several commands share.
#pragma once

#include "cli/commands.h"
#include "host/device/cpu_executor.h"
#include "host/study/batch.h"

namespace gpuseg::cli {

struct DeviceOptions {
  std::string device = "auto";
  int threads = available_threads();

  void declare(CLI::App& command);
  /// Up to `most` devices. Unless `quiet`, it says on standard error which they are.
  [[nodiscard]] std::vector<Device> choose(std::size_t most, bool quiet = false) const;
  void run(const std::function<void(Executor&)>& work, bool quiet = true) const;
};

struct SpacingOption {
  std::vector<double> lengths;

  void declare(CLI::App& command);
  [[nodiscard]] std::optional<Spacing> value() const;
};

/// The layout of files with no header.
struct RawOptions {
  std::vector<double> size;
  std::string type;
  std::string endian = "little";
  u64 offset = 0;

  void declare(CLI::App& command);
  [[nodiscard]] std::optional<RawLayout> layout() const;
};

inline constexpr const char* kScanHelp =
    "NIfTI, TIFF, DICOM, NRRD or MetaImage, or a folder of DICOM, TIFF, PNG or BMP slices";

/// The options of a command that labels scans, and its run.
struct LabellingOptions {
  std::vector<std::string> scans;
  std::string list;
  std::string shard = "1/1";
  bool quiet = false;
  std::string folder;
  SpacingOption spacing;
  std::vector<std::string> formats;
  bool force = false;
  RawOptions raw;
  DeviceOptions device;

  void declare(CLI::App& command);
  /// Prints each scan's volumes. If any scan failed, it ends the program with kFailure.
  void run(const Job& job) const;
};

/// Declares an option that takes `least` to `most` finite numbers as one word, with commas between them.
CLI::Option* add_numbers(CLI::App& command, const std::string& name, std::vector<double>& numbers,
                         std::size_t least, std::size_t most, const std::string& help);

}  // namespace gpuseg::cli
