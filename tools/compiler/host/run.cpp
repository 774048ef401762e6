#include "host/run.hpp"

namespace kilonet::compiler {

std::vector<Array> run_on_host(const Program& program, const HeaderOptions& options,
                               const std::vector<Frames>& inputs, bool real_outputs,
                               std::string* layers) {
  const BuildDirectory directory(program, options);
  const std::size_t frames = inputs.front().count;
  const Command flags = layers == nullptr ? Command() : Command{"-DDUMP_LAYERS"};
  Command command = {directory.build(host_compiler(), "run.cpp", flags), std::to_string(frames)};
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Path path = directory.write("input" + std::to_string(i), inputs[i].bytes);
    command.insert(command.end(), {inputs[i].real ? "real" : "raw", path});
  }
  const auto output_path = [&](std::size_t i) {
    return directory.file("output" + std::to_string(i));
  };
  for (std::size_t i = 0; i < program.outputs.size(); ++i) {
    command.insert(command.end(), {real_outputs ? "real" : "raw", output_path(i)});
  }
  if (layers != nullptr) command.push_back(directory.file("layers"));
  directory.call(command, kHostRemedy);
  if (layers != nullptr) *layers = read_file(directory.file("layers"));

  std::vector<Array> outputs;
  for (const Port& port : program.outputs) {
    Array array = {std::string(name_of(real_outputs ? ElementType::kFloat32 : port.tensor.type)),
                   {frames},
                   read_file(output_path(outputs.size()))};
    for (const int size : port.tensor.shape) array.shape.push_back(static_cast<std::size_t>(size));
    outputs.push_back(std::move(array));
  }
  return outputs;
}

}  // namespace kilonet::compiler
