#include "kernels/image/runs.h"

#include "kernels/core/reductions.h"

namespace gpuseg {

RunList list_runs(Executor& executor, View<const u8> labels) {
  const Volume<u32> offsets = row_offsets(executor, labels.size, CountRuns{labels});
  RunList list{offsets.download(), {}};
  Volume<Run> runs(executor, static_cast<int>(list.offsets.back()));
  const Int3 rows{1, labels.size.y, labels.size.z};
  for_each(executor, rows, WriteRuns{labels, {offsets.data(), rows}, runs.data()});
  list.runs = runs.download();
  return list;
}

}  // namespace gpuseg
