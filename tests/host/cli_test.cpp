// Tests the program, which lies beside the test program, as a user would drive it.
#include <sys/wait.h>

#include "host/io/json.h"
#include "host/study/names.h"
#include "tests/support/files.h"
#include "tests/support/testing.h"

namespace gpuseg::test {
namespace {

struct Run {
  int status;
  std::string out, err;
};

class Shell : public Scratch {
 public:
  /// Runs the program in the scratch folder, with `words` as shell text for its arguments.
  [[nodiscard]] Run run(const std::string& words, const std::string& before = "") const {
    const fs::path program = fs::read_symlink("/proc/self/exe").parent_path() / "gpuseg";
    const int status = std::system(("cd '" + path().string() + "' && " + before + "'" + program.string() +
                                    "' " + words + " >.out 2>.err")
                                       .c_str());
    return {WEXITSTATUS(status), read_file(*this / ".out"), read_file(*this / ".err")};
  }
  void succeed(const std::string& words) const {
    const Run done = run(words);
    REQUIRE_MESSAGE(done.status == 0, words << ": " << done.err);
  }
  void fail(const std::string& words, int status, const std::string& message) const {
    const Run done = run(words);
    CHECK_MESSAGE(done.status == status, words);
    CHECK_MESSAGE(mentions(done.err, message), done.err);
  }
  [[nodiscard]] Json json(const std::string& file) const { return Json::parse(read_file(*this / file)); }
};

}  // namespace

TEST_CASE("phantom, tooth, compare and info work together") {
  const Shell s;
  s.succeed("phantom tooth --spacing 0.2 -o p");
  s.fail("phantom tooth -o p", 1, "--force");
  const Run run = s.run("tooth p/tooth.nii.gz -o out --device cpu");
  CHECK(mentions(run.err, "Running on cpu"));
  CHECK(mentions(run.out, "pulp"));
  CHECK(mentions(read_file(s / "out/tooth_dseg.tsv"), "3\tpulp\t#"));

  const Json sidecar = s.json("out/tooth_dseg.json");
  const std::vector<float> labels = values_in(s / "out/tooth_dseg.nii.gz");
  const auto pulp = std::count(labels.begin(), labels.end(), 3.0F);
  CHECK(sidecar["format"] == 2);
  CHECK(sidecar["tissues"]["pulp"]["voxels"] == pulp);
  CHECK(sidecar["teeth"][0]["tissues"]["pulp"]["volume_mm3"].get<double>() == doctest::Approx(0.008 * pulp));
  CHECK(Json::parse(
            s.run("compare out/tooth_dseg.nii.gz p/tooth_truth.nii.gz --json").out)["labels"]["2"]["dice"] >
        0.97);
  const Json info = Json::parse(s.run("info p/tooth_truth.nii.gz --json").out);
  CHECK(info["max"] == 3);
  CHECK(info["spacing_mm"][2].get<double>() == doctest::Approx(0.2));
}

TEST_CASE("results are kept unless --force is given, and a bad scan fails alone") {
  const Shell s;
  s.succeed("phantom tooth --spacing 0.3 -o p");
  write_file(s / "broken.nii", "not a scan");
  s.fail("tooth broken.nii -o out", 1, "broken.nii: is in no format");
  CHECK_FALSE(fs::exists(s / "out"));
  s.fail("tooth broken.nii p/tooth.nii.gz -o out", 1, "broken.nii");
  const std::string first = read_file(s / "out/tooth_dseg.json");
  CHECK(mentions(s.run("tooth p/tooth.nii.gz -o out").out, "done before"));
  s.fail("tooth p/tooth.nii.gz -o out --spacing 0.5", 1, "--force");
  CHECK(read_file(s / "out/tooth_dseg.json") == first);
  s.succeed("tooth p/tooth.nii.gz -o out --spacing 0.5 --force");
  CHECK(open_scan(s / "out/tooth_dseg.nii.gz")->header().geometry.sform[1][1] == 0.5);

  const Run full = s.run("tooth p/tooth.nii.gz -o small", "ulimit -f 1 && ");
  CHECK(full.status == 1);
  CHECK(mentions(full.err, "cannot write"));
  CHECK(fs::is_empty(s / "small"));
}

TEST_CASE("a scan with no voxel size gets no volumes") {
  const Shell s;
  s.succeed("phantom tooth --spacing 0.3 -o p");
  const Geometry bare{open_scan(s / "p/tooth.nii.gz")->header().geometry.size};
  write_volume(s / "bare.nii.gz", bare, VoxelType::kF32, values_in(s / "p/tooth.nii.gz"));
  s.fail("tooth bare.nii.gz -o out", 0, "--spacing");
  CHECK(s.json("out/bare_dseg.json")["spacing_mm"].is_null());
  CHECK(s.json("out/bare_dseg.json")["tissues"]["enamel"]["volume_mm3"].is_null());
}

TEST_CASE("brain writes its maps, obeys a mask, and uses a trained model") {
  const Shell s;
  s.succeed("phantom brain --spacing 2.5 --whole-head -o p");
  s.succeed("brain p/brain.nii.gz -o out --probabilities");
  for (const char* file : {"desc-brain_mask", "label-CSF_probseg", "label-GM_probseg", "label-WM_probseg",
                           "desc-biascorr_T1w"}) {
    CHECK(fs::exists(s / (std::string("out/brain_") + file + ".nii.gz")));
  }
  s.succeed(
      "train --scan p/brain.nii.gz --labels p/brain_truth.nii.gz --mask p/brain_truth.nii.gz --features "
      "intensity --classifier bayes -o m.json");
  s.fail("train --scan p/brain.nii.gz --labels p/brain_truth.nii.gz -o m.json", 1, "--force");
  s.fail("train --scan p/brain.nii.gz --labels p/brain.nii.gz -o other.json", 1, "not a label map");
  s.succeed("brain p/brain.nii.gz -o out --model m.json --mask p/brain_truth.nii.gz --force");
  CHECK_FALSE(fs::exists(s / "out/brain_label-GM_probseg.nii.gz"));
  const std::vector<float> labels = values_in(s / "out/brain_dseg.nii.gz");
  const std::vector<float> truth = values_in(s / "p/brain_truth.nii.gz");
  CHECK(std::equal(labels.begin(), labels.end(), truth.begin(),
                   [](float a, float b) { return (a > 0) == (b > 0); }));
  s.fail("brain p/brain.nii.gz -o out --model p/brain.nii.gz", 1, "not a model");
}

TEST_CASE("compare gives known answers") {
  const Shell s;
  const Geometry grid = Geometry::upright({30, 12, 12}, {0.5, 1, 1});
  const auto bars = [&](int shift) {
    return make_grid<u8>(
               grid.size,
               [&](Int3 p) {
                 return Box{{2, 1, 1}, {12 + shift, 11, 11}}.contains(p) ? 1 : p.x == 29 - shift ? 7 : 0;
               })
        .values;
  };
  write_volume(s / "a.nii.gz", grid, VoxelType::kU8, bars(4));
  write_volume(s / "b.nii.gz", grid, VoxelType::kU8, bars(0));
  const Json result = Json::parse(s.run("compare a.nii.gz b.nii.gz --json").out);
  const auto of = [&](const char* label, const char* measure) {
    return result["labels"][label][measure].get<double>();
  };
  CHECK(of("1", "dice") == doctest::Approx(20.0 / 24));
  CHECK(of("1", "jaccard") == doctest::Approx(10.0 / 14));
  CHECK(of("1", "precision") == doctest::Approx(10.0 / 14));
  CHECK(of("1", "sensitivity") == 1);
  CHECK(of("1", "relative_volume_error") == doctest::Approx(0.4));
  CHECK(of("1", "hausdorff_95") == 2);
  CHECK(of("7", "dice") == 0);
  CHECK(of("7", "mean_distance") == 2);
  CHECK(result["mean_volume_deviation_mm3"] == 100);
  CHECK(result["volume_correlation"].get<double>() == doctest::Approx(1));
}

TEST_CASE("a wrong command line has exit status 2") {
  const Shell s;
  s.fail("", 2, "subcommand");
  s.fail("tooth a.nii", 2, "--output");
  s.fail("tooth a.nii -o out --device gpu", 2, "--device");
  s.fail("tooth a.nii -o out --spacing 0,15", 2, "decimal point");
  s.fail("tooth a.nii -o out --spacing nan", 2, "not a number");
  s.fail("tooth a.nii -o out --levels 5,1,2", 2, "--levels");
  s.fail("tooth -o out", 2, "--list");
  s.fail("tooth a.nii -o out --shard 0/3", 2, "--shard");
  s.fail("tooth a.nii -o out --alpha 3", 2, "--method paper");
  s.fail("tooth a.nii -o out --device cuda:99", 1, "GPU");
}

TEST_CASE("messages name flags, and quote a user's paths as they are") {
  Shell s;
  s.succeed("phantom tooth --spacing 0.4 -o 'a `force` b'");
  s.fail("phantom tooth -o 'a `force` b'", 1, "a `force` b/tooth.nii.gz exists already; give --force to");
  s.fail("info 'x/`spacing`.nii'", 1, "x/`spacing`.nii");
  s.fail("mesh a.nii -o t.stl --element-size 1", 2, "--element-size: needs");
}

TEST_CASE("devices --check passes") {
  const Run run = Shell().run("devices --check --json");
  CHECK(run.status == 0);
  CHECK(Json::parse(run.out)["devices"][0]["check"]["brain"]["passed"] == true);
}

TEST_CASE("scans that would share a name are told apart") {
  using Names = std::vector<std::string>;
  const auto names = [](const std::vector<fs::path>& scans) {
    Names texts;
    for (const ResultName& name : result_names(scans)) texts.push_back(name.text);
    return texts;
  };
  CHECK(names({"/s/sub-01_T1w.nii.gz", "/s/v1.2.NII", "/s/.x.hdr.gz"}) == Names{"sub-01", "v1.2", "x"});
  CHECK(names({"/s/a/t/x.nii", "/s/b/t/x.nii", "/s/c/X.nii"}) == Names{"a_t_x", "b_t_x", "c_X"});
  CHECK(names({"/s/x.nii", "/s/x.nii.gz"}) == Names{"x_1", "x_2"});
  CHECK(names({"/Z\xE4hne/x.nii", "/Zähne/x.nii"}) == Names{"Z%E4hne_x", "Zähne_x"});
  ResultName name{"x", "/s"};
  for (const char* expected : {"s_x", "s_x_2", "s_x_3"}) {
    name.lengthen();
    CHECK(name.text == expected);
  }
}

}  // namespace gpuseg::test
