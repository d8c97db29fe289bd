// Tests the process's limits on memory and processor time, and reading a scan ahead.
#include "host/core/control_groups.h"
#include "host/core/parallel.h"
#include "host/device/read_ahead.h"
#include "host/io/input_file.h"
#include "kernels/core/random.h"
#include "tests/support/files.h"
#include "tests/support/testing.h"

namespace gpuseg::test {

TEST_CASE("the lowest limit of a control group and its ancestors counts, in either version") {
  const Scratch root;
  CHECK_FALSE(memory_limit(root.path()));
  write_file(root / "proc/self/cgroup", "0::/slurm/job_7/step_0\n");
  write_file(root / "sys/fs/cgroup/slurm/job_7/step_0/memory.max", "max\n");
  CHECK_FALSE(memory_limit(root.path()));
  write_file(root / "sys/fs/cgroup/slurm/job_7/memory.max", "4000\n");
  write_file(root / "sys/fs/cgroup/slurm/memory.max", "9000\n");
  CHECK(memory_limit(root.path()) == 4000);

  write_file(root / "proc/self/cgroup", "5:cpu,cpuacct:/other\n4:memory:/docker/hidden\n");
  write_file(root / "sys/fs/cgroup/memory/memory.limit_in_bytes", "3000\n");
  CHECK(memory_limit(root.path()) == 3000);
}

TEST_CASE("the lowest quota of processor time counts, in whole cores and in either version") {
  const Scratch root;
  write_file(root / "proc/self/cgroup", "0::/pod/container\n");
  write_file(root / "sys/fs/cgroup/pod/container/cpu.max", "max 100000\n");
  CHECK_FALSE(cpu_quota(root.path()));
  write_file(root / "sys/fs/cgroup/pod/cpu.max", "250000 100000\n");
  write_file(root / "sys/fs/cgroup/cpu.max", "800000 100000\n");
  CHECK(cpu_quota(root.path()) == 3);

  write_file(root / "proc/self/cgroup", "6:cpuset:/docker/hidden\n5:cpu,cpuacct:/docker/hidden\n");
  write_file(root / "sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  write_file(root / "sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  CHECK_FALSE(cpu_quota(root.path()));
  write_file(root / "sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n");
  CHECK(cpu_quota(root.path()) == 1);
}

TEST_CASE("a scan that was read ahead in part gives all its voxels, any number of times") {
  const Scratch scratch;
  const auto scan = make_grid<u16>({512, 256, 70}, [](Int3 p) { return p.x + 3 * p.y + 7 * p.z; });
  const fs::path path =
      write_volume(scratch / "scan.nii.gz", Geometry{size_of(scan)}, VoxelType::kU16, scan.values);
  int looks = 0;
  const auto reader = open_ahead([&] { return open_scan(path); }, 2, [&] { return ++looks > 1; });
  CHECK(looks == 2);
  for (int pass = 0; pass < 2; ++pass) {
    std::vector<u16> voxels(scan.values.size());
    reader->read(0, 5, voxels.data());
    reader->read(5, 65, &voxels[5 * slice_area(size_of(scan))]);
    CHECK(count_differences(voxels, scan.values) == 0);
  }
  fs::resize_file(path, fs::file_size(path) / 2);
  CHECK(open_ahead([&] { return open_scan(path); }, 2, [] { return false; }) == nullptr);
}

TEST_CASE("a digest that follows a reader is that of the files, whatever is read, skipped or read again") {
  const Scratch scratch;
  Random random(3);
  std::vector<std::filesystem::path> files;
  for (const int bytes : {70'000, 0, 1, 300'000}) {
    std::string text(bytes, ' ');
    std::ranges::generate(text, [&] { return static_cast<char>(random.bits()); });
    files.push_back(write_file(scratch / std::to_string(bytes), text));
  }
  CpuExecutor threads(4);
  for (const int reads : {0, 5, 400}) {
    const std::shared_ptr<ReadDigest> digest = ReadDigest::watch(files);
    threads.parallel_for(reads, [&](i64 begin, i64 end) {
      for (Random own(begin); begin < end; ++begin) {
        InputFile file(files[own.chance(0.3F) ? 0 : 3], Compression::kNone);
        file.seek(own.chance(0.1F) ? 0 : own.bits() % file.max_bytes());
        file.read_text(own.bits() % 20'000);
      }
    });
    CHECK(digest->finish() == digest_of_files(files));
  }

  // Once every byte has been read, the file itself is not needed.
  const std::string expected = digest_of_files({files[3]});
  const std::shared_ptr<ReadDigest> digest = ReadDigest::watch({files[3]});
  InputFile(files[3], Compression::kNone, 1000).read_text(1 << 20);
  InputFile(files[3], Compression::kNone).read_text(2000);
  std::filesystem::remove(files[3]);
  CHECK(digest->finish() == expected);
}

TEST_CASE("the tasks of a parallel loop may allocate from their executor") {
  CpuExecutor cpu(2);
  const std::vector<int> kept = parallel_map(cpu, 16, [&](int task) {
    int intact = 0;
    for (int i = 0; i < 5000; ++i) {
      Volume<int> volume(cpu, (1 + (i + task) % 4) << 18);
      *volume.data() = task;
      intact += Volume<u8>(cpu, 1 << 20).data() != nullptr && *volume.data() == task ? 1 : 0;
    }
    return intact;
  });
  CHECK(kept == std::vector(16, 5000));
}

}  // namespace gpuseg::test
