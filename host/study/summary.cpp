#include "host/study/summary.h"

#include <sys/stat.h>

#include <fstream>
#include <mutex>
#include <ranges>
#include <set>

#include "host/device/cpu_executor.h"
#include "host/io/output_file.h"
#include "host/report/page.h"
#include "host/report/preview_text.h"
#include "host/study/corrections.h"
#include "host/study/review_marks.h"
#include "host/study/table_file.h"

namespace gpuseg {
namespace {

namespace fs = std::filesystem;

/// Returns a text that changes whenever one of the scan's watched files does.
std::string signature_of(const fs::path& folder, const FolderListing::Scan& scan) {
  std::string signature;
  for (std::size_t i = 0; i < scan.has.size(); ++i) {
    struct stat file {};
    if (scan.has[i] &&
        stat((folder.native() + '/' + scan.name + FolderListing::kWatched[i]).c_str(), &file) == 0)
      signature += fmt::format("{} {} {} {}.{};", i, file.st_size, file.st_ino, file.st_ctim.tv_sec,
                               file.st_ctim.tv_nsec);
  }
  return signature;
}

/// Reads a scan's records, measures any corrections, and returns the scan's rows. Sets the input and the
/// labels' id in `scan`, and sets `old_preview` if the results are of format 1.
std::vector<TableRow> read_rows(const ScanFiles& files, IndexedScan& scan, std::string& old_preview) {
  if (fs::exists(files.failure())) {
    const Failure failure = Failure::read(files.failure());
    scan.input = failure.input;
    return rows_of(files.name, failure);
  }
  std::optional<Sidecar> sidecar = Sidecar::read(files.sidecar());
  if (!sidecar) return {};
  scan.input = sidecar->input;
  try {
    if (CpuExecutor one(1); !follow_corrections(files, *sidecar, one)) {
      sidecar->record.needs_check = true;
      sidecar->record.warnings.emplace_back("its label map is missing; run the scan again to label it");
    }
  } catch (const InputError& error) {
    return rows_of(files.name, Failure{error.what(), scan.input});
  }
  scan.labels = sidecar->labels.id.empty() ? "unknown" : sidecar->labels.id;
  if (!report::preview_from(sidecar->preview)) old_preview = sidecar->preview;
  return rows_of(files.name, *sidecar);
}

/// Adds to `columns` each name of `more` that it lacks, after the names that precede it in `more`.
void merge_columns(std::vector<std::string>& columns, const auto& more) {
  auto place = columns.begin();
  for (const std::string& name : more) {
    const auto found = std::ranges::find(columns, name);
    place = found != columns.end() ? std::max(place, found + 1) : columns.insert(place, name) + 1;
  }
}

/// Reads and formats again each scan whose files or review mark changed since it was indexed.
void update_scans(FolderIndex& index, const fs::path& folder, const FolderListing& listing,
                  const ReviewMarks& marks, Executor& threads) {
  std::mutex layouts_mutex;
  index.scans = parallel_map(threads, std::ssize(listing.scans), [&](int i) {
    IndexedScan scan{listing.scans[i].name, signature_of(folder, listing.scans[i])};
    const IndexedScan* known = index.find(scan.name);
    if (known != nullptr && known->signature == scan.signature &&
        known->review == marks.of(scan.name, known->labels))
      return *known;
    std::string old_preview;
    TableLayout layout;
    for (auto& row : read_rows({folder, scan.name}, scan, old_preview)) {
      if (row.kind == kScanRow) {
        scan.review = marks.of(scan.name, scan.labels);
        row.fields.emplace_back("review", scan.review);
        scan.page_entry =
            report::page_entry(scan.name, scan.labels, old_preview, index.columns[kScanRow], row.fields);
      }
      scan.lines.push_back(csv_line_of(row, index.columns[row.kind]));
      merge_columns(layout[row.kind], std::views::keys(row.fields));
    }
    const std::lock_guard lock(layouts_mutex);
    scan.layout = std::ranges::find(index.layouts, layout) - index.layouts.begin();
    if (scan.layout == index.layouts.size()) index.layouts.push_back(layout);
    return scan;
  });
}

/// Sets the tables' columns to those that the scans fill. If that changes the columns, drops the cached
/// scans, whose lines no longer fit, and returns true.
bool update_columns(FolderIndex& index) {
  TableLayout columns;
  std::set<std::size_t> merged;
  for (const IndexedScan& scan : index.scans) {
    if (!merged.insert(scan.layout).second) continue;
    for (int kind = 0; kind < kRowKinds; ++kind)
      merge_columns(columns[kind], index.layouts.at(scan.layout)[kind]);
  }
  if (columns == index.columns) return false;
  index.columns = columns;
  index.scans.clear();
  return true;
}

/// Writes the report's page. Without `force`, a stored page is replaced only if it begins as gpuseg's do.
void write_page(const fs::path& path, const FolderIndex& index, bool force) {
  constexpr std::string_view kMark = "gpuseg";
  std::string entries;
  for (const IndexedScan& scan : index.scans) entries += scan.page_entry;
  const std::string html = report::page(index.columns[kScanRow], entries);
  std::string start(html.find(kMark) + kMark.size(), ' ');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  refuse_to_replace(path, force || html.starts_with(start));
  write_text_file(path, html);
}

}  // namespace

void write_summary(const fs::path& folder, FolderIndex& index, bool force, int threads,
                   const std::function<void(const std::string&)>& notice) {
  const FileLock lock(folder / ".gpuseg.lock");
  CpuExecutor cpu(threads);
  FolderListing listing;
  parallel_invoke(
      cpu, [&] { listing = FolderListing(folder); }, [&] { index.load(folder); });
  ReviewMarks marks;
  for (const fs::path& file : listing.review_files) {
    if (!marks.read(file) && notice)
      notice(fmt::format("{} holds no marks that the report saved, and is left out", file.string()));
  }
  update_scans(index, folder, listing, marks, cpu);
  while (update_columns(index)) update_scans(index, folder, listing, marks, cpu);
  if (index.columns[kScanRow].empty()) return;

  const TableFile tables[] = {
      {folder, kScanRow, index}, {folder, kToothRow, index}, {folder, kCanalRow, index}};
  index.save(folder);
  for (const TableFile& table : tables) {
    if (const auto kept = table.write(force); kept && notice)
      notice("A table is written anew, with any columns that you added; it is kept as it was in " +
             kept->string());
  }
  write_page(folder / "index.html", index, force);
}

}  // namespace gpuseg
