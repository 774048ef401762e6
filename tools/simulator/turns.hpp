// Two cores, each on a thread, take turns of equal modelled time. One runs at a time, so a run is
// deterministic.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <mutex>

namespace kilonet::simulator {

class Turns {
 public:
  static constexpr unsigned kMicroseconds = 5;

  /// Waits for the core's turn. False if the run is over.
  bool take(std::size_t core) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return turn_ == core || has_left_; });
    return !is_over_;
  }

  /// Gives the other core its turn, and waits for the next.
  bool pass(std::size_t core) {
    change([&] { turn_ = 1 - core; });
    return take(core);
  }

  /// The other core goes on alone, unless this ends the run.
  void leave(bool ends_run) {
    change([&] {
      has_left_ = true;
      is_over_ = is_over_ || ends_run;
    });
  }

 private:
  template <typename Change>
  void change(Change make) {
    const std::lock_guard lock(mutex_);
    make();
    changed_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::size_t turn_ = 0;
  bool has_left_ = false;
  bool is_over_ = false;
};

}  // namespace kilonet::simulator
