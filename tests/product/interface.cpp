// The fixed interface, on the fixture uint8_at_both_ends. It prints each claim that fails.
#include <algorithm>
#include <cstdint>
#include <limits>
#include <string_view>
#include <type_traits>

#include "claim.hpp"
#include "net.hpp"

namespace {

using testing::claim;
using Model = net::Model<>;
using Input = Model::Input<0>;
using Output = Model::Output<>;

static_assert(sizeof(Model) == Model::kScratchBytes + Model::kPortBytes && Model::kStateBytes == 0);
static_assert(Model::kInputCount == 1 && Model::kOutputCount == 1);
static_assert(Model::kModelHash == net::kModelHash && net::kModelHash != net::kStructureHash);
static_assert(std::is_trivially_copyable_v<Model> && std::is_same_v<Input::Raw, std::uint8_t>);
static_assert(std::string_view(Input::kName) == "input_0" && Input::kShape[1] == 12);
static_assert(Input::kScale == 0.02F && Input::kZeroPoint == 119);
using InputView = decltype(Model().input());
static_assert(!std::is_assignable_v<InputView, InputView> && std::is_copy_assignable_v<InputView>);
static_assert(std::string_view(to_string(kilonet::Status{})) == "ok");

float from_bits(std::uint32_t bits) {
  float value = 0;
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

Model first;
Model second;

}  // namespace

int firmware_main() {
  const float nan = from_bits(0x7FC0'0000);
  const float infinity = from_bits(0x7F80'0000);
  const float values[] = {0, 1, -1, 0.029F, -0.031F, 2.7F, 3, -3, 1e30F, nan, infinity, -infinity};
  const std::uint8_t raw[] = {119, 169, 69, 120, 117, 254, 255, 0, 255, 119, 255, 0};
  first.set_input(values);
  claim(std::equal(first.input().begin(), first.input().end(), raw), "set_input quantises");

  first.reset();
  claim(std::equal(first.input().begin(), first.input().end(), raw), "reset keeps the input");

  Model copy = first;
  claim(first.run() == kilonet::Status::kOk, "run succeeds");
  claim(std::equal(first.input().begin(), first.input().end(), raw), "run keeps the input");
  second.run();
  copy.run();
  const auto output = first.output<0>();
  claim(std::equal(output.begin(), output.end(), copy.output().data()), "a copy runs alike");
  claim(!std::equal(output.begin(), output.end(), second.output().data()), "objects are apart");

  const float real = Output::kScale * static_cast<float>(output[2] - Output::kZeroPoint);
  claim(first.output_value<0>(2) == real, "output_value dequantises");
  return 0;
}
