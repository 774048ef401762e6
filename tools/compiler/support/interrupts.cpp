#include "support/interrupts.hpp"

#include <pthread.h>

#include <csignal>
#include <thread>

namespace kilonet::compiler {
namespace {

/// Takes the signals in a thread of its own, since a handler may not walk a folder.
class InterruptWatch {
 public:
  /// It is never destroyed, as its thread runs until the process ends.
  static InterruptWatch& instance() {
    static auto* const watch = new InterruptWatch();
    return *watch;
  }

  std::recursive_mutex mutex;
  Leftovers leftovers;
  bool ignores_one = false;

 private:
  InterruptWatch() {
    sigemptyset(&signals_);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
      struct sigaction action = {};
      sigaction(signal, nullptr, &action);
      if (action.sa_handler == SIG_IGN) {
        ignores_one = true;
      } else {
        sigaddset(&signals_, signal);
      }
    }
    // A write to a closed pipe, or past the limit of a file's size, then fails as any other does.
    sigset_t blocked = signals_;
    sigaddset(&blocked, SIGPIPE);
    sigaddset(&blocked, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &blocked, nullptr);
    std::thread([this] { clean_up_on_a_signal(); }).detach();
  }

  void clean_up_on_a_signal() {
    int signal = 0;
    sigwait(&signals_, &signal);
    const std::lock_guard lock(mutex);
    for (const int process : leftovers.processes) kill(process, SIGTERM);
    for (const std::filesystem::path& folder : leftovers.folders) {
      // A compiler that is still ending may add or remove a file meanwhile.
      std::error_code error;
      for (int tries = 0; tries < 10 && std::filesystem::exists(folder, error); ++tries)
        std::filesystem::remove_all(folder, error);
    }
    pthread_sigmask(SIG_UNBLOCK, &signals_, nullptr);
    std::raise(signal);
  }

  sigset_t signals_ = {};
};

}  // namespace

Uninterrupted::Uninterrupted()
    : lock_(InterruptWatch::instance().mutex), leftovers_(InterruptWatch::instance().leftovers) {}

bool ignores_an_interrupt() { return InterruptWatch::instance().ignores_one; }

}  // namespace kilonet::compiler
