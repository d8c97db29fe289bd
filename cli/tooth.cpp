#include "cli/options.h"
#include "host/study/tooth_job.h"

namespace gpuseg::cli {
namespace {

class ToothCommand {
 public:
  void declare(CLI::App& command) {
    labelling_.declare(command);
    command
        .add_option("--method", method_, "default, or paper for the published pipeline with nothing added")
        ->option_text("METHOD")
        ->check(CLI::IsMember({"default", "paper"}));
    add_numbers(command, "--levels", levels_, 3, 5,
                "Each material's value, for a study that must use one set for all its scans")
        ->type_name("BACKGROUND,PULP,DENTINE[,ENAMEL[,FILLING]]");
    command
        .add_option("--without", without_,
                    "Put a plain threshold in place of gfrls or pcnn, to see what it earns")
        ->option_text("STEP")
        ->check(CLI::IsMember({"gfrls", "pcnn"}));

    GfrlsParameters& level_set = options_.level_set;
    PcnnParameters& network = options_.network;
    paper_only_ = {
        add_numbers(command, "--seed-point", seed_, 3, 3,
                    "A voxel inside the tooth, counted from 0 (default: its centre)")
            ->type_name("X,Y,Z"),
        command
            .add_option("--radius", paper_.radius,
                        "Half the side of the block around it, in voxels (default: to fit)")
            ->option_text("N")
            ->check(CLI::Range(4, 1 << 16)),
        add_numbers(command, "--enamel-threshold", enamel_threshold_, 1, 1,
                    "Default: halfway between dentine and enamel")
            ->type_name("VALUE"),
        command
            .add_option("--erosion", paper_.erosion, "Voxels taken off the level set's region (default 1)")
            ->option_text("N")
            ->check(CLI::Range(0, 32)),
        command.add_option("--alpha", level_set.alpha, "The level set's speed (default 25)")
            ->option_text("X")
            ->check(CLI::Range(0.1, 1000.0)),
        command.add_option("--sigma", level_set.sigma, "Its Gaussian, from 0.5 to 1.25 voxels (default 1)")
            ->option_text("X")
            ->check(CLI::Range(0.5, 1.25)),
        command.add_option("--gfrls-iterations", level_set.max_iterations, "At most (default 200)")
            ->option_text("N")
            ->check(CLI::Range(1, 100000)),
        add_numbers(command, "--decays", decays_, 3, 3,
                    "The PCNN's feeding, linking and threshold decays (default 0.7,1,1)")
            ->type_name("F,L,T"),
        add_numbers(command, "--gains", gains_, 3, 3,
                    "Its feeding, linking and threshold gains (default 0.1,1,0.2)")
            ->type_name("F,L,T"),
        command.add_option("--beta", network.linking_strength, "Its linking strength (default 0.2)")
            ->option_text("X")
            ->check(CLI::Range(0.0, 100.0)),
        command.add_option("--pcnn-levels", network.levels, "Its output levels k (default 8)")
            ->option_text("N")
            ->check(CLI::Range(2, 255)),
        command.add_option("--pcnn-iterations", network.iterations, "Default 6")
            ->option_text("N")
            ->check(CLI::Range(1, 1000))};
    for (CLI::Option* option : paper_only_) option->group("With --method paper");
  }

  void run() {
    if (!levels_.empty()) options_.levels = checked_levels();
    options_.use_level_set = without_ != "gfrls";
    options_.use_network = without_ != "pcnn";
    if (method_ == "paper") {
      apply_paper_options();
    } else {
      for (const CLI::Option* option : paper_only_) {
        if (option->count() > 0) throw CLI::ValidationError(option->get_name(), "needs --method paper");
      }
    }
    labelling_.run(ToothJob(options_));
  }

 private:
  [[nodiscard]] tooth::Levels checked_levels() const {
    try {
      return tooth::Levels::from(levels_);
    } catch (const Error& error) {
      throw CLI::ValidationError("--levels", error.what());
    }
  }

  static void set_three(const std::string& name, const std::vector<double>& numbers, double most,
                        std::array<float*, 3> targets) {
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      if (numbers[i] < 0 || numbers[i] > most)
        throw CLI::ValidationError(name,
                                   "expected numbers from 0 to " + std::to_string(static_cast<int>(most)));
      *targets[i] = static_cast<float>(numbers[i]);
    }
  }

  void apply_paper_options() {
    PcnnParameters& network = options_.network;
    set_three("--decays", decays_, 100,
              {&network.feeding_decay, &network.linking_decay, &network.threshold_decay});
    set_three("--gains", gains_, 100,
              {&network.feeding_gain, &network.linking_gain, &network.threshold_gain});
    Float3 seed;
    set_three("--seed-point", seed_, 1 << 16, {&seed.x, &seed.y, &seed.z});
    if (!seed_.empty()) paper_.seed = nearest_int(seed);
    if (!enamel_threshold_.empty()) paper_.enamel_threshold = enamel_threshold_[0];
    options_.paper = paper_;
  }

  LabellingOptions labelling_;
  tooth::Options options_;
  tooth::PaperOptions paper_;
  std::string method_ = "default";
  std::string without_;
  std::vector<double> levels_, seed_, enamel_threshold_, decays_, gains_;
  std::vector<CLI::Option*> paper_only_;
};

}  // namespace

void add_tooth(CLI::App& app) {
  const auto tooth = std::make_shared<ToothCommand>();
  CLI::App& command =
      *app.add_subcommand("tooth", "Label enamel, dentine, pulp and fillings in CT scans of extracted teeth");
  command.footer("Example: gpuseg tooth molar.nii.gz premolar_slices/ -o results");
  tooth->declare(command);
  command.callback([tooth] { tooth->run(); });
}

}  // namespace gpuseg::cli
