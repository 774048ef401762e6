// The program behind `kilonet run`.
// Arguments: the count of frames, then "raw" or "real" and a file for each input and each output.
// Built with DUMP_LAYERS, it takes one more file, for the raw output of each layer.
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <utility>
#ifdef DUMP_LAYERS
#include <vector>
#endif

#include "net.hpp"

namespace {

#ifdef DUMP_LAYERS
using Model = net::Model<kilonet::Taps>;
#else
using Model = net::Model<>;
#endif
Model model;

struct Stream {
  bool real;
  std::FILE* file;
};
Stream streams[Model::kInputCount + Model::kOutputCount];

void require(bool success, const char* what) {
  if (success) return;
  std::perror(what);
  std::exit(1);
}

template <std::size_t I>
void read_input() {
  static float values[Model::Input<I>::kSize];
  const Stream& stream = streams[I];
  void* const to = stream.real ? static_cast<void*>(values) : model.input<I>().data();
  const std::size_t bytes = stream.real ? sizeof values : std::size_t{Model::Input<I>::kBytes};
  require(std::fread(to, bytes, 1, stream.file) == 1, "reading an input");
  if (stream.real) model.set_input<I>(values);
}

template <std::size_t I>
void write_output() {
  const Stream& stream = streams[Model::kInputCount + I];
  const auto output = model.output<I>();
  for (std::size_t i = 0; i < output.size(); ++i) {
    const float value = model.output_value<I>(i);
    const std::size_t written = stream.real
                                    ? std::fwrite(&value, sizeof value, 1, stream.file)
                                    : std::fwrite(&output[i], sizeof output[i], 1, stream.file);
    require(written == 1, "writing an output");
  }
}

#ifdef DUMP_LAYERS
void write_layer(void* file, const kilonet::LayerOutput& output) {
  std::vector<char> bytes(static_cast<std::size_t>(output.info.bytes()));
  output.copy_to(bytes.data(), bytes.size());
  require(std::fwrite(bytes.data(), bytes.size(), 1, static_cast<std::FILE*>(file)) == 1,
          "writing a layer");
}
#endif

template <std::size_t... In, std::size_t... Out>
void run_frame(std::index_sequence<In...> /*inputs*/, std::index_sequence<Out...> /*outputs*/) {
  (read_input<In>(), ...);
  const kilonet::Status status = model.run();
  require(status == kilonet::Status::kOk, kilonet::to_string(status));
  (write_output<Out>(), ...);
}

}  // namespace

int main(int /*count*/, char** arguments) {
  const long long frames = std::strtoll(arguments[1], nullptr, 10);
  char** next = arguments + 2;
  for (Stream& stream : streams) {
    const bool is_input = &stream < streams + Model::kInputCount;
    stream = {std::strcmp(next[0], "real") == 0, std::fopen(next[1], is_input ? "rb" : "wb")};
    require(stream.file != nullptr, next[1]);
    next += 2;
  }
#ifdef DUMP_LAYERS
  std::FILE* const layers = std::fopen(*next, "wb");
  require(layers != nullptr, *next);
  model.set_tap(write_layer, layers);
#endif
  for (long long frame = 0; frame < frames; ++frame) {
    run_frame(std::make_index_sequence<Model::kInputCount>(),
              std::make_index_sequence<Model::kOutputCount>());
  }
  require(std::fflush(nullptr) == 0, "writing a file");
}
