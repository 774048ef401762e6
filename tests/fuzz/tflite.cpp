// .tflite and .circle files.
#include "model.hpp"

void kilonet::compiler::fuzz(const std::string& bytes) { compile_file(file_of(bytes)); }

/// Sizes, indices and options are small words. A change to one leaves the FlatBuffer valid.
std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t most,
                                    unsigned seed) {
  kilonet::compiler::Dice dice(seed);
  if (size < 8 || dice.below(3) == 0) return LLVMFuzzerMutate(data, size, most);
  int word = dice.below(size / 4);
  for (int tries = 0; tries < 8 && kilonet::detail::load<std::uint32_t>(data, word) > 255; ++tries)
    word = dice.below(size / 4);
  if (dice.below(8) == 0) {
    kilonet::detail::store(data, dice.below(size / 4), dice.real());
  } else {
    kilonet::detail::store(data, word, static_cast<std::int32_t>(dice.integer()));
  }
  return size;
}
