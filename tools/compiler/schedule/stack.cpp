// Steps are inlined into run(), and kernels are not. So the stack holds the caller, the frame of
// run(), and one kernel. tests/product/test_stack.py holds these figures against the simulator.
#include "schedule/stack.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

namespace kilonet::compiler {
namespace {

/// For start-up code and main(), with a few words of their data.
constexpr int kCallerBytes = 80;
/// The registers that run() saves, and a kernel's further arguments.
constexpr int kFrameBytes = 56;
/// What it adds once if it loops over bands or rounds, or passes structs.
constexpr int kSpillBytes = 48;
/// A window that runs on some rows takes their source and their range. Other stages take less.
constexpr int kRowArgumentBytes = 24;
constexpr int kStageBytes = 16;

struct ByFormat {
  /// Of 8 bits throughout.
  int narrow;
  int wide;
  int floats;
};

/// The deepest that these layers' kernels were seen to go, and about 24 bytes more.
struct KernelStack {
  std::set<std::string> names;
  ByFormat m4;
  ByFormat m0plus;
  /// Of the structs that run() passes to it. GCC gives each call's their own room.
  int argument_bytes = 0;
};

const KernelStack& kernel_stack_of(const Layer& layer) {
  static const KernelStack kKernels[] = {
      {{"Conv1D", "Conv2D"}, {264, 368, 312}, {296, 312, 296}},
      {{"WinogradConv2D"}, {320, 320, 320}, {320, 320, 320}, kRowArgumentBytes},
      {{"DepthwiseConv2D"}, {216, 288, 168}, {216, 264, 264}},
      {{"Dense", "ExpandingDense"}, {96, 184, 72}, {144, 160, 152}},
      {{"Gru", "GruResetBefore", "Lstm", "SimpleRnn"}, {232, 328, 216}, {240, 336, 232}, 8},
      {{"AveragePool2D", "MaxPool2D"}, {200, 200, 176}, {192, 208, 232}},
      {{"Softmax"}, {96, 144, 96}, {168, 184, 144}},
      {{"LogSoftmax", "Normalise", "UnitLength"}, {96, 144, 96}, {184, 288, 144}},
      {{"Detect"}, {256, 256, 256}, {288, 288, 288}},
      {{"Cast", "Concat", "Convert", "Copy", "Dequantise", "Gather", "Interpolate", "LinearAdd",
        "Lookup", "Pad", "Put", "Quantise", "Recall", "Remember", "Take"},
       {104, 104, 104},
       {144, 144, 144}}};
  static const KernelStack kOthers = {{}, {160, 160, 160}, {224, 224, 224}};
  // The C library reduces a large angle in arrays.
  static const KernelStack kTrigonometry = {{}, {528, 528, 528}, {600, 600, 600}};

  for (const std::string& argument : layer.arguments) {
    if (argument == "function::Sin" || argument == "function::Cos") return kTrigonometry;
  }
  for (const KernelStack& kernel : kKernels) {
    if (kernel.names.count(layer.name) != 0) return kernel;
  }
  return kOthers;
}

int kernel_bytes(const Step& step, Target target) {
  const KernelStack& kernel = kernel_stack_of(step.layer);
  const std::string& layout = step.layer.kernel;
  const bool is_wide =
      bytes_of(step.output.type) > 1 || layout.rfind("Wide", 0) == 0 || layout == "Plain";
  const auto on = [&](ByFormat core) {
    return step.output.is_float() ? core.floats : is_wide ? core.wide : core.narrow;
  };
  if (target == Target::kPortable) return std::max(on(kernel.m4), on(kernel.m0plus));
  return on(target == Target::kCortexM4 ? kernel.m4 : kernel.m0plus);
}

int argument_bytes(const Layer& layer, bool is_stage) {
  const bool reads_ring =
      std::any_of(layer.wrappers.begin(), layer.wrappers.end(),
                  [](const std::string& wrapper) { return wrapper.rfind("FromRing", 0) == 0; });
  if (reads_ring || (is_stage && layer.banding.way == Banding::Way::kWindow))
    return kRowArgumentBytes;
  return is_stage ? kStageBytes : kernel_stack_of(layer).argument_bytes;
}

/// The most addresses that run() may hold at once, between the first and the last step that use
/// each.
int most_held_addresses(const std::vector<Step>& steps) {
  std::map<std::string, Range> uses;
  const int count = static_cast<int>(steps.size());
  for (int now = 0; now < count; ++now) {
    const auto use = [&](const std::string& address) {
      uses.try_emplace(address, Range{now, now}).first->second.end = now;
    };
    for (const Step* step : steps[now].layers()) {
      use(step->identifier);
      for (const Place& place : step->places)
        use(fmt::format("{} {}", static_cast<int>(place.area), place.offset));
    }
  }
  std::vector<int> held(count + 1);
  for (const auto& [address, span] : uses) {
    if (span.size() == 0) continue;
    ++held[span.begin];
    --held[span.end + 1];
  }
  std::partial_sum(held.begin(), held.end(), held.begin());
  return *std::max_element(held.begin(), held.end());
}

}  // namespace

int stack_bound(const Program& program) {
  int arguments = 0;
  int deepest = 0;
  bool loops = false;
  for (const auto* list : {&program.starts, &program.steps}) {
    for (const Step& step : *list) {
      loops = loops || !step.stages.empty();
      for (const Step* single : step.layers()) {
        arguments += argument_bytes(single->layer, !step.bands.empty());
        deepest = std::max(deepest, kernel_bytes(*single, program.options.target));
      }
    }
  }
  const int frame = kFrameBytes + 4 * most_held_addresses(program.steps) + arguments +
                    (loops || arguments > 0 ? kSpillBytes : 0);
  return detail::aligned_size(kCallerBytes + frame + deepest);
}

}  // namespace kilonet::compiler
