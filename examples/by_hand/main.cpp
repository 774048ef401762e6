// Tells how a signal moves, with weights chosen by hand. From the repository's root:
//   g++ -std=c++17 -O2 -Iinclude examples/by_hand/main.cpp -o trend && ./trend
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <kilonet/kilonet.hpp>

namespace {

using namespace kilonet;

using Level = Q<std::int8_t, 6>;  // From -2 to 2, in steps of 1/64.
using Whole = Q<std::int8_t, 0>;
using Fine = Q<std::int16_t, 8>;
using Share = Q<std::int16_t, 15>;

// Two filters: how far the signal steps up, and how far down.
constexpr std::int8_t kEdges[2][2] = {{-1, 1}, {1, -1}};
constexpr std::int32_t kEdgeBias[2] = {};
using Edges = Conv1D<Tensor<Level, 8, 1>, Whole, Tensor<Level, 7, 2>, Axis<2>>;

// Their averages over time.
using Averages =
    AveragePool2D<Tensor<Level, 7, 1, 2>, Tensor<Level, 1, 1, 2>, Window<Axis<7>, Axis<1>>>;

// A score for each trend. The bias has the fraction bits of Fine and Whole together: 512 is 2.
constexpr const char* kTrends[4] = {"steady", "rising", "falling", "shaking"};
constexpr std::int8_t kVotes[4][2] = {{-20, -20}, {40, -60}, {-60, 40}, {15, 15}};
constexpr std::int32_t kVoteBias[4] = {512, -256, -256, -256};
using Scores = Dense<Tensor<Fine, 2>, Whole, Tensor<Fine, 4>>;

using Trend = Sequential<WithRelu<WithWeights<Edges, kEdges, kEdgeBias>>,  //
                         Averages,                                         //
                         Convert<Tensor<Level, 2>, Tensor<Fine, 2>>,       //
                         WithWeights<Scores, kVotes, kVoteBias>,           //
                         Softmax<Tensor<Fine, 4>, Tensor<Share, 4>>>;
Model<Trend> model;

constexpr float kSignals[][8] = {
    {0.5F, 0.5F, 0.5F, 0.52F, 0.5F, 0.5F, 0.49F, 0.5F},
    {-0.7F, -0.5F, -0.2F, -0.1F, 0.2F, 0.4F, 0.5F, 0.8F},
    {1.0F, 0.9F, 0.6F, 0.3F, 0.3F, 0.0F, -0.2F, -0.5F},
    {0.2F, -0.3F, 0.3F, -0.2F, 0.3F, -0.3F, 0.2F, -0.1F},
};

}  // namespace

int main() {
  for (const auto& signal : kSignals) {
    model.set_input(signal);
    model.run();
    const auto shares = model.output();
    const auto best =
        static_cast<std::size_t>(std::max_element(shares.begin(), shares.end()) - shares.begin());
    std::printf("%s (%d%%)\n", kTrends[best], static_cast<int>(100 * model.output_value(best)));
  }
}
