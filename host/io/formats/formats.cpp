// Recognises a scan's format by its name and its first bytes.
#include "host/io/formats/formats.h"
#include "host/io/file_names.h"
#include "host/io/refusals.h"

namespace gpuseg {
namespace {

namespace fs = std::filesystem;
using namespace std::string_view_literals;

std::string start_of(const fs::path& file, std::size_t bytes) {
  return InputFile(file, Compression::kNone).read_text(bytes);
}

bool has_extension(const fs::path& file, std::initializer_list<std::string_view> extensions) {
  const std::string own = NameParts(file).extension;
  return std::ranges::count(extensions, own.substr(0, own.find(';'))) > 0;  // OpenVMS adds ";N" as a version.
}

FoundScan block_scan(const fs::path& header_file, const BlockLayout& layout) {
  FoundScan found{{header_file}, [=] { return open_block(header_file, layout); }};
  for (const std::string& name : layout.data_files) found.files.push_back(header_file.parent_path() / name);
  return found;
}

template <BlockLayout (*kParse)(std::string_view), Compression kCompression = Compression::kNone>
FoundScan with_header(const fs::path& file) {
  return block_scan(file, kParse(InputFile(file, kCompression).read_text(kMaxHeaderBytes)));
}

/// Parses a text header. One that lies apart from its voxels may have any editor's encoding and line ends.
template <BlockLayout (*kParse)(std::string_view)>
BlockLayout read_text_header(const fs::path& file) {
  const std::string text = start_of(file, kMaxHeaderBytes);
  const BlockLayout apart =
      has_extension(file, {".nhdr", ".mhd"}) ? kParse(as_plain_lines(text)) : BlockLayout();
  return apart.data_files.empty() ? kParse(text) : apart;
}

fs::path with_extension(fs::path file, const std::string& extension) {
  return fs::exists(file.replace_extension(upper_case(extension))) ? file : file.replace_extension(extension);
}

/// Finds a .vgi/.vol pair from either of its files, even if both were renamed.
FoundScan find_vgi(const fs::path& file) {
  const fs::path header = with_extension(file, ".vgi");
  BlockLayout layout = parse_vgi(start_of(header, kMaxHeaderBytes));
  if (const fs::path own = with_extension(file, ".vol"); layout.data_files.size() == 1 && fs::exists(own))
    layout.data_files[0] = own.filename();
  return block_scan(header, layout);
}

/// Finds a .pcr/.vol pair from either of its files.
FoundScan find_pcr(const fs::path& file) {
  const fs::path header = has_extension(file, {".pcr"}) ? file : with_extension(file, ".pcr");
  if (header != file && !fs::exists(header))
    throw input_error("has no .vgi or .pcr file beside it; give `raw_size` and `raw_type`");
  BlockLayout layout = parse_pcr(start_of(header, kMaxHeaderBytes));
  layout.data_files = {with_extension(file, ".vol").filename()};
  return block_scan(header, layout);
}

/// Finds a MetaImage scan. Its data files may have been gzipped since the header was written, as ITK allows.
FoundScan find_metaimage(const fs::path& file) {
  BlockLayout layout = read_text_header<parse_metaimage>(file);
  for (std::string& name : layout.data_files) {
    std::error_code missing;  // A missing file is reported when it is opened.
    const fs::path data = file.parent_path() / name;
    if (!fs::exists(data, missing) && fs::exists(data.native() + ".gz", missing)) name += ".gz";
    if (lower_case(name).ends_with(".gz") && layout.compression == Compression::kNone)
      layout.compression = Compression::kDetect;
  }
  return block_scan(file, layout);
}

/// Tries each format in turn. NIfTI comes last, and its parser refuses any file of unknown format.
FoundScan find_by_format(const SeriesChoice& choice, const std::optional<RawLayout>& raw) {
  const fs::path& file = choice.path;
  std::optional<std::string> kept_start;
  const auto start = [&]() -> const std::string& {
    return kept_start ? *kept_start : kept_start.emplace(start_of(file, kMagicBytes));
  };
  const auto looks_like_dicom = [&] { return is_dicom(SourceFile::on_disk(file, file), start); };
  // An .img file has no marks, as it is bare voxels.
  const auto begins_with = [&](std::initializer_list<std::string_view> marks) {
    return !has_extension(file, {".img"}) &&
           std::ranges::any_of(marks, [&](std::string_view mark) { return start().starts_with(mark); });
  };
  if (choice.number > 1U && !is_collection(file) && fs::exists(file) && !looks_like_dicom())
    throw no_series_to_choose();
  if (raw) return {{file}, [=] { return open_raw(choice.path, *raw); }};
  if (is_collection(file)) return find_in_collection(choice);
  if (has_extension(file, {".nhdr"}) || begins_with({"NRRD"}))
    return block_scan(file, read_text_header<parse_nrrd>(file));
  if (has_extension(file, {".mha", ".mhd"})) return find_metaimage(file);
  if (has_extension(file, {".vgi"})) return find_vgi(file);
  if (has_extension(file, {".pcr"})) return find_pcr(file);
  if (has_extension(file, {".vol"}) && !looks_like_dicom())
    return fs::exists(with_extension(file, ".vgi")) ? find_vgi(file) : find_pcr(file);
  if (has_extension(file, {".mgz", ".mgh"})) return with_header<parse_mgh, Compression::kDetect>(file);
  if (begins_with({"# AmiraMesh", "# Avizo"})) return with_header<parse_amira>(file);
  if (has_extension(file, {".rsq"}))
    throw input_error("holds projections, not slices; name the ISQ file that is reconstructed from them");
  if (begins_with({"CTDATA-HEADER_V1"})) return with_header<parse_isq>(file);
  if (begins_with({"AIMDATA_V030", "\x14\0\0\0\x8C\0\0\0"sv})) return with_header<parse_aim>(file);
  if ((!has_extension(file, {".img"}) || nifti_partner(file).empty()) && looks_like_dicom())
    return find_dicom_file(choice);
  if (begins_with({"II", "MM"})) return {{file}, [=] { return open_tiff_stack(choice.path); }};
  if (begins_with({"BM", "\x89P", "\xFF\xD8"}))
    throw input_error("is a single picture; name the folder that holds all the slices");
  return find_nifti(file);
}

}  // namespace

FoundScan find_scan(const fs::path& path, const std::optional<RawLayout>& raw) try {
  FoundScan found = find_by_format(SeriesChoice(path), raw);
  found.open = [open = std::move(found.open)] {
    std::unique_ptr<ScanReader> reader = open();
    reader->reconcile_geometry();
    return reader;
  };
  return found;
} catch (const std::runtime_error&) {
  return {{path}, [error = std::current_exception()]() -> std::unique_ptr<ScanReader> {
            std::rethrow_exception(error);
          }};
}

}  // namespace gpuseg
