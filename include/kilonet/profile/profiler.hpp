// The policy that times a model and each of its layers.
#pragma once

#include <cstdint>
#include <type_traits>

#include "kilonet/model/layer_info.hpp"
#include "kilonet/model/policies.hpp"
#include "kilonet/profile/clocks.hpp"
#include "kilonet/profile/profile.hpp"

namespace kilonet {

template <typename Clock = DefaultClock>
struct Profiler {
  static_assert(std::is_base_of_v<ClockDefaults, Clock>,
                "kilonet::Profiler: this is no clock; derive the clock from ClockDefaults, and "
                "give it now()");
  static constexpr detail::Role kRole = detail::Role::kProfiler;

  template <typename Graph>
  class Part {
    static constexpr int kCount = Graph::Steps::kSize;

   public:
    /// Holds from the next run on. At first it is kLayers.
    void set_profile_mode(ProfileMode mode) noexcept { profile_.set_mode(mode); }
    void set_profile_text(const TextSink& sink) noexcept { profile_.set_text(sink); }

    const Timing& timing() const noexcept { return profile_.model(); }
    /// Empty if there is no such layer.
    const Timing& timing(int layer) const noexcept {
      return timings_[layer >= 0 && layer < kCount ? layer : kCount];
    }

    void print_profile() const noexcept {
      profile_.print(profiled());
      if (Clock::lost_time())
        TextLine(profile_.text())
            << "Warning: the clock stood still or wrapped unseen; times may be too short";
    }

    void clear_profile() noexcept { profile_.clear(profiled()); }

   protected:
    void begin_frame() noexcept { profile_.begin_frame(); }
    void start_clock() const noexcept {
      if (profile_.is_measuring()) Clock::start();
    }

    /// The statistics wait until here: between layers, their code would miss the flash cache.
    KILONET_DETAIL_KERNEL void end_frame() noexcept {
      for (int i = 0; i < kCount && profile_.is_measuring(); ++i)
        profile_.add(timings_[i], times_[i]);
      profile_.end_frame(profiled());
    }

    KILONET_DETAIL_INLINE std::uint32_t start_timing() const noexcept {
      if (!profile_.is_measuring()) return 0;
      const std::uint32_t since = Clock::now();
      __atomic_signal_fence(__ATOMIC_SEQ_CST);
      return since;
    }

    /// The fence stands for a reader of `output`, so that the work stays before it.
    KILONET_DETAIL_INLINE void stop_timing(int layer, std::uint32_t since,
                                           const void* output) noexcept {
      detail::fence(output);
      if (profile_.is_measuring()) times_[layer] = detail::elapsed<Clock>(since, Clock::now());
    }

   private:
    ProfiledLayers profiled() const noexcept {
      return {const_cast<Timing*>(timings_), kCount, detail::step_names<Graph>(), Clock::kUnit};
    }

    Profile profile_;
    /// The last stays empty.
    Timing timings_[Graph::Steps::kSize + 1] = {};
    /// Of the frame under way.
    std::uint32_t times_[Graph::Steps::kSize + 1] = {};
  };
};

}  // namespace kilonet
