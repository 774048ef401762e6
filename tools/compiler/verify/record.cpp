#include "verify/record.hpp"

#include "host/live_model.hpp"

namespace kilonet::compiler {

Recording record(const Program& program, const Samples& samples, std::size_t count) {
  LiveModel model(program);
  Recording recording;
  samples.for_each("running the samples", [&](const Sample& sample) {
    if (recording.size() == count) return;
    const bool resets = recording.empty() || sample.starts;
    recording.push_back({resets, model.run_raw(sample.inputs, resets)});
  });
  return recording;
}

}  // namespace kilonet::compiler
