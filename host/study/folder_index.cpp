#include "host/study/folder_index.h"

#include <nlohmann/json.hpp>

#include "host/io/digest.h"
#include "host/io/output_file.h"

namespace gpuseg {
namespace {

constexpr const char* kFileName = ".gpuseg.index";

/// Returns the line that precedes the index's CBOR in its file: the version and the CBOR's digest. Raise the
/// number whenever the index's fields or the tables' rows change.
std::string first_line(std::string_view cbor) {
  return "gpuseg index 6 " GPUSEG_VERSION " " + digest_of_text(cbor) + '\n';
}

void read_array(const nlohmann::json& array, auto&... fields) {
  std::size_t next = 0;
  (array.at(next++).get_to(fields), ...);
}

}  // namespace

// The records are stored as arrays, which load much faster than objects with named fields.
#define GPUSEG_STORE_AS_ARRAY(Type, ...)                                                                    \
  static void to_json(nlohmann::json& json, const Type& x) { json = nlohmann::json::array({__VA_ARGS__}); } \
  static void from_json(const nlohmann::json& json, Type& x) { read_array(json, __VA_ARGS__); }

GPUSEG_STORE_AS_ARRAY(FileStamp, x.path, x.bytes, x.modified_us, x.changed_us, x.content, x.relative)
GPUSEG_STORE_AS_ARRAY(CsvLine, x.kind, x.text)
GPUSEG_STORE_AS_ARRAY(IndexedScan, x.name, x.signature, x.input, x.labels, x.review, x.review_time, x.layout,
                      x.page_entry, x.lines, x.before, x.labels_before)
GPUSEG_STORE_AS_ARRAY(FolderIndex, x.scans, x.layouts, x.columns, x.ledger.written)

void FolderIndex::load(const std::filesystem::path& folder) try {
  const std::string file = read_whole_file(folder / kFileName);
  if (!loaded.empty() && file.starts_with(loaded)) return;
  const std::string_view cbor = std::string_view(file).substr(file.find('\n') + 1);
  const std::string line = first_line(cbor);
  *this = file.starts_with(line) ? nlohmann::json::from_cbor(cbor).get<FolderIndex>() : FolderIndex();
  loaded = line;
} catch (const nlohmann::json::exception&) {
  *this = {};
}

void FolderIndex::save(const std::filesystem::path& folder) const {
  std::string cbor;
  nlohmann::json::to_cbor(*this, cbor);
  write_text_file(folder / kFileName, first_line(cbor) + cbor);
}

std::optional<std::filesystem::path> FolderIndex::write(const std::filesystem::path& file,
                                                        std::string_view text, bool force) {
  const std::string digest = digest_of_text(text);
  if (digest == digest_of_files({file})) {
    ledger.written[file.filename()] = digest;
    return std::nullopt;
  }
  const auto output = std::make_shared<OutputFile>(file);
  output->write(text.data(), text.size());
  output->flush();
  FileChanges changes{{file.filename(), {output, digest}}};
  const std::vector<std::filesystem::path> kept =
      ledger.make_way({file.parent_path(), ""}, changes, {}, force);
  output->commit();
  return kept.empty() ? std::nullopt : std::optional(kept[0]);
}

const IndexedScan* FolderIndex::find(const std::string& name) const {
  const auto found = std::ranges::lower_bound(scans, name, {}, &IndexedScan::name);
  return found != scans.end() && found->name == name ? &*found : nullptr;
}

}  // namespace gpuseg
