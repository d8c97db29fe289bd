#include "cli/signals.h"

#include <csignal>
#include <thread>

namespace gpuseg::cli {

std::stop_token stop_on_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction before {};
    sigaction(number, nullptr, &before);
    // An ignored signal, as under nohup, stays ignored.
    if (before.sa_handler != SIG_IGN) sigaddset(&signals, number);
  }
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::stop_source source;
  std::thread([signals, source]() mutable {
    if (int number = 0; sigwait(&signals, &number) == 0) source.request_stop();
  }).detach();
  return source.get_token();
}

}  // namespace gpuseg::cli
