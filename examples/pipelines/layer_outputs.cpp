// Shows the range of each layer's output, for a frame that went through two cores.
#include <kilonet/host/threads.hpp>

#include "console.hpp"
#include "frame.hpp"
#include "halves.hpp"

int main() {
  using kilonet::KeepAllLayers;
  static example::Frame<halves::Model<>> frame;
  static kilonet::Executor<halves::Group<0, KeepAllLayers>, kilonet::Threads<1>> front;
  static kilonet::Executor<halves::Group<1, KeepAllLayers>, kilonet::Threads<1>> back;
  static kilonet::Pipeline<halves::Model<>> pipeline;
  example::require(front.connect());
  example::require(back.connect());
  example::require(pipeline.join(front[0], back[0]));
  example::require(frame.start(pipeline, 7));
  example::require(pipeline.wait().status);

  for (int layer = 0; layer < pipeline.layer_count(); ++layer) {
    const kilonet::LayerOutput output = pipeline.layer_output(layer);
    float low = output.value(0);
    float high = low;
    for (int i = 0; i < output.info.size; ++i) {
      low = std::min(low, output.value(i));
      high = std::max(high, output.value(i));
    }
    std::printf("layer %d: %d values from %.2f to %.2f\n", layer, output.info.size,
                static_cast<double>(low), static_cast<double>(high));
  }
  example::print_result(pipeline, frame.digit());
}
