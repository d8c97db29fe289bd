#include "host/study/summary.h"

#include <sys/stat.h>

#include <fstream>
#include <mutex>
#include <ranges>
#include <set>

#include "host/device/cpu_executor.h"
#include "host/io/csv.h"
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

std::string labels_of(const std::string& name, const FolderIndex& index) {
  const IndexedScan* scan = index.find(name);
  return scan != nullptr ? scan->labels : "";
}

/// Adds the rows of a scan's change, if it has one, and notes in `scan` what they depend on.
void read_change(const ScanFiles& files, const FolderIndex& index, IndexedScan& scan,
                 std::vector<TableRow>& rows) {
  const std::optional<PairRecord> pair = PairRecord::read(files);
  if (!pair) return;
  scan.before = pair->change.before;
  scan.labels_before = labels_of(scan.before, index);
  add_change(pair->change, pair->labels != std::array{scan.labels_before, scan.labels}, rows);
}

/// Reads a scan's records, measures any corrections, and returns the scan's rows. Sets the input and the
/// labels' id in `scan`, and sets `old_preview` if the results are of format 1.
std::vector<TableRow> read_rows(const ScanFiles& files, const FolderIndex& index, IndexedScan& scan,
                                std::string& old_preview) {
  if (fs::exists(files.failure())) {
    const Failure failure = Failure::read(files.failure());
    scan.input = failure.input;
    return rows_of(files.name, failure);
  }
  std::optional<Sidecar> sidecar = Sidecar::read(files.sidecar());
  if (!sidecar) {
    // A sidecar that was in the index is gpuseg's, whatever it holds now.
    if (scan.input.path.empty() && Sidecar::is_foreign(files.sidecar())) return {};
    return rows_of(files.name,
                   Failure{fmt::format("{} is damaged; restore it, or label the scan again with `force`",
                                       files.sidecar().filename().string()),
                           scan.input});
  }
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
  std::vector<TableRow> rows = rows_of(files.name, *sidecar);
  if (sidecar->ledger.written.contains(kChangeEnding)) read_change(files, index, scan, rows);
  return rows;
}

/// Adds to `columns` each name of `more` that it lacks, after the names that precede it in `more`.
void merge_columns(std::vector<std::string>& columns, const auto& more) {
  auto place = columns.begin();
  for (const std::string& name : more) {
    const auto found = std::ranges::find(columns, name);
    place = found != columns.end() ? std::max(place, found + 1) : columns.insert(place, name) + 1;
  }
}

/// Reads and formats again each scan whose files or review mark changed since it was indexed. Returns the
/// scans that the index had.
std::vector<IndexedScan> update_scans(FolderIndex& index, const fs::path& folder,
                                      const FolderListing& listing, const ReviewMarks& marks,
                                      Executor& threads) {
  std::mutex layouts_mutex;
  std::vector<IndexedScan> scans = parallel_map(threads, std::ssize(listing.scans), [&](int i) {
    IndexedScan scan{listing.scans[i].name, signature_of(folder, listing.scans[i])};
    const IndexedScan* known = index.find(scan.name);
    if (known != nullptr && known->signature == scan.signature) {
      const ReviewMark mark = marks.of(scan.name, known->labels);
      if (known->review == mark.review && known->review_time == mark.time) return *known;
    }
    if (known != nullptr) scan.input = known->input;
    std::string old_preview;
    TableLayout layout;
    for (auto& row : read_rows({folder, scan.name}, index, scan, old_preview)) {
      if (row.kind == kScanRow) {
        const ReviewMark mark = marks.of(scan.name, scan.labels);
        scan.review = mark.review;
        scan.review_time = mark.time;
        row.fields.emplace_back("review", scan.review);
        scan.page_entry = report::page_entry(scan.name, scan.labels, mark.time, old_preview,
                                             index.columns[kScanRow], row.fields);
      }
      scan.lines.push_back({row.kind, csv_line(index.columns[row.kind], row.fields)});
      merge_columns(layout[row.kind], std::views::keys(row.fields));
    }
    const std::lock_guard lock(layouts_mutex);
    scan.layout = std::ranges::find(index.layouts, layout) - index.layouts.begin();
    if (scan.layout == index.layouts.size()) index.layouts.push_back(layout);
    return scan;
  });
  return std::exchange(index.scans, std::move(scans));
}

/// Sets the tables' columns to those that the scans fill. If that changes the columns, marks the cached
/// scans as stale, since their lines no longer fit, and returns true.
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
  for (IndexedScan& scan : index.scans) scan.signature.clear();
  return true;
}

/// Marks the cached scans as stale whose earlier scans have other labels now, and returns whether there are
/// any.
bool outdate_changes(FolderIndex& index) {
  bool any = false;
  for (IndexedScan& scan : index.scans) {
    if (scan.before.empty() || scan.labels_before == labels_of(scan.before, index)) continue;
    scan.signature.clear();
    any = true;
  }
  return any;
}

/// Writes the report's page. A stored page that the ledger lacks is foreign, unless it begins as gpuseg's do.
void write_page(const fs::path& path, FolderIndex& index, bool force, const Session& session) {
  constexpr std::string_view kMark = "gpuseg";
  std::string entries;
  for (const IndexedScan& scan : index.scans) entries += scan.page_entry;
  const std::string html = report::page(index.columns[kScanRow], entries);
  std::string start(html.find(kMark) + kMark.size(), ' ');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  if (html.starts_with(start)) index.ledger.written.try_emplace(path.filename());
  if (const auto kept = index.write(path, html, force))
    session.notice(
        fmt::format("{} may hold edits, and is kept as it was in {}", path.string(), kept->string()));
}

}  // namespace

void write_summary(const fs::path& folder, FolderIndex& index, bool force, int threads, Session session) {
  const FileLock lock(folder / ".gpuseg.lock");
  for (auto* callback : {&session.notice, &session.warning}) {
    if (!*callback) *callback = [](const std::string& /*line*/) {};
  }
  CpuExecutor cpu(threads);
  FolderListing listing;
  parallel_invoke(
      cpu, [&] { listing = FolderListing(folder); }, [&] { index.load(folder); });
  ReviewMarks marks;
  std::ranges::sort(listing.review_files);
  for (const fs::path& file : listing.review_files) {
    if (!marks.read(file))
      session.warning(fmt::format("{} holds no marks that the report saved, and is left out", file.string()));
  }
  FolderIndex earlier{{}, {}, index.columns, index.ledger, {}};
  earlier.scans = update_scans(index, folder, listing, marks, cpu);
  while (update_columns(index) || outdate_changes(index)) update_scans(index, folder, listing, marks, cpu);
  if (index.columns[kScanRow].empty()) return;

  for (const RowKind kind : {kScanRow, kToothRow, kCanalRow, kChangeRow, kStructureRow, kAtlasRow}) {
    TableFile table(folder, kind, index, earlier, session);
    if (table.take_typed_marks(marks)) update_scans(index, folder, listing, marks, cpu);
    table.write();
  }
  try {
    write_page(folder / "index.html", index, force, session);
  } catch (const OutputError&) {
    index.save(folder);  // The next run must know the tables for gpuseg's own.
    throw;
  }
  index.save(folder);
}

}  // namespace gpuseg
