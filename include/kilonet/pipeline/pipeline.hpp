#pragma once

#include <cstddef>

#include "kilonet/pipeline/frame_runner.hpp"

namespace kilonet {

/// Takes a frame through the groups of `Model`, each on an execution object. Pipelines may share
/// those, so that each core has its next frame waiting. It holds no Model.
template <typename Model>
class Pipeline : public FrameRunner {
 public:
  /// Of the buffer between the stages, which it holds.
  static constexpr std::size_t kLinkBytes = detail::kLinkBytes<Model>;
  static constexpr std::size_t kInputBytes = detail::PackedPorts<Model>::kInputBytes;
  static constexpr std::size_t kOutputBytes = detail::PackedPorts<Model>::kOutputBytes;

  /// Takes the objects of connected executors, in the order of their groups.
  template <typename... More>
  [[nodiscard]] Status join(ExecutionObject& first, More&... more) noexcept {
    static_assert(sizeof...(More) < detail::kMostStages,
                  "kilonet::Pipeline: too many stages; join at most four execution objects");
    if (is_under_way()) return Status::kBusy;
    const detail::Lane* const lanes[] = {&first.lane_, &more.lane_...};
    int group = Model::kGroups.begin;
    for (const detail::Lane* each : lanes) {
      if (each->core() == Core::kNone) return Status::kNotConnected;
      if (each->type()->identity != Model::kIdentity) return Status::kOtherModel;
      if (each->type()->groups.begin != group) return Status::kWrongGroups;
      group = each->type()->groups.end;
    }
    if (group != Model::kGroups.end) return Status::kWrongGroups;
    use({lanes, 1 + sizeof...(More)}, link_);
    return Status::kOk;
  }

 private:
  alignas(4) Byte link_[detail::greater<std::size_t>(kLinkBytes, 1)] = {};
};

}  // namespace kilonet
