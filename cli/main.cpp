// Parses the command line, and turns the library's exceptions into messages and exit statuses.
#include <malloc.h>

#include <csignal>

#include "cli/options.h"

namespace {

using namespace gpuseg::cli;

void collect_flags(const CLI::App& command, std::set<std::string>& flags) {
  for (const CLI::Option* option : command.get_options()) flags.insert(option->get_name());
  for (const CLI::App* part : command.get_subcommands({})) collect_flags(*part, flags);
}

int run(const std::vector<std::string>& arguments) {
  CLI::App app("Labels the tissues in CT scans of teeth and in T1 MRI scans of brains.", "gpuseg");
  app.set_version_flag("--version", gpuseg::describe_build);
  app.footer("Example: gpuseg tooth molar_slices/ -o results\nEach command has its own --help.");
  app.require_subcommand(1);
  for (const auto add : {add_tooth, add_brain, add_change, add_train, add_compare, add_measure, add_mesh,
                         add_fracture, add_info, add_phantom, add_devices})
    add(app);
  collect_flags(app, flag_names().flags);
  flag_names().arguments = arguments;
  try {
    // An empty argument is nearly always a shell variable that was not set.
    if (const auto empty = std::ranges::find(arguments, ""); empty != arguments.end())
      throw CLI::ValidationError(
          fmt::format("The argument after '{}' is empty", empty == arguments.begin() ? "gpuseg" : empty[-1]));
    const std::vector<std::string> words = join_lists(arguments);
    app.parse(std::vector(words.rbegin(), words.rend()));
    return kSuccess;
  } catch (const CLI::RuntimeError& reported) {
    return reported.get_exit_code();
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kSuccess : kWrongCommandLine;
  } catch (const gpuseg::SettingError& error) {
    const std::string message = error.what();
    const std::size_t colon = message.find(':');
    app.exit(
        CLI::ValidationError(flag_of(message.substr(0, colon)) + flag_names().in(message.substr(colon))));
    return kWrongCommandLine;
  }
}

}  // namespace

int main(int argc, char** argv) try {
  std::signal(SIGXFSZ, SIG_IGN);  // A file-size limit then gives a write error, which cleans up.
  // By default glibc gives a scan's many short-lived lists back to the system, and faults their pages in
  // again.
  mallopt(M_MMAP_THRESHOLD, 8 << 20);
  mallopt(M_TRIM_THRESHOLD, 32 << 20);
  const int status = run({argv + 1, argv + argc});
  clear_progress();
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
    throw gpuseg::OutputError("cannot write to standard output");
  return status;
} catch (const std::exception& error) {
  print_message(std::string("gpuseg: ") + error.what());
  return kFailure;
}
