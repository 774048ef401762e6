// Int8 weights of Dense and Conv2D for two multiply-adds an instruction, in reading order.
#pragma once

#include <cstdint>

#include "kilonet/numeric/fused_rescale.hpp"
#include "kilonet/tensor/channel.hpp"
#include "kilonet/tensor/memory.hpp"

namespace kilonet {
namespace detail {

/// One block of N channels, in words. A quad is four inputs; missing weights and channels are zero.
///
///   bias[N]   quad 0 [N]   quad 1 [N]   ...   (mantissa, addend, shift)[N]
///
/// Split, a quad's word is its four weights. Paired, each two weights a, b are the halfword
/// h = 256 a + b. For inputs p, q, whose halfword XOR 0x7F is y = 256 q - p + 127,
///   p h + y b = 256 (p a + q b) + 127 b,
/// so only b has to be extracted. The sum arrives times 256, and the bias takes back 127 b.
template <int BlockChannels, bool Paired, layout::Results Exact>
struct BlockLayout {
  static_assert(BlockChannels >= 1 && BlockChannels <= 4,
                "kilonet::layout: a block has 1 to 4 channels");

  using Source = layout::Int8Channel;
  using Sum = std::int32_t;
  using Stage = FusedRescale<Paired ? 8 : 0, Exact>;

  static constexpr int kBlockChannels = BlockChannels;
  static constexpr bool kPaired = Paired;
  static constexpr bool kGivesSums = Exact == layout::Results::kSums;
  static constexpr Panel kPanel = BlockChannels == 2 ? Panel::kExpanded : Panel::kNone;

  static constexpr int block_words(int depth) noexcept {
    return BlockChannels * (1 + divide_up(depth, 4) + (kGivesSums ? 0 : 3));
  }

  static constexpr int words(layout::Shape shape) noexcept {
    return divide_up(shape.channels, BlockChannels) * block_words(shape.depth);
  }

  /// Whether the kernels are exact on this channel for every input.
  static constexpr bool holds(const Source& channel, int depth) noexcept {
    for (int in = 0; Paired && in + 1 < depth; in += 2) {
      if (channel.weights[in] == -128 && channel.weights[in + 1] < 0) return false;
    }
    return (kGivesSums || Stage::holds(channel.stage)) &&
           sum_range(channel.weights, depth, channel.bias).fits_bits(Stage::kSumBits);
  }

  /// `packed` has words(shape) words, all zero.
  static constexpr void pack(const Source* channels, layout::Shape shape, Word* packed) noexcept {
    for (int out = 0; out < shape.channels; ++out) {
      const Source& channel = channels[out];
      Word& bias = packed[bias_at(shape.depth, out)];
      bias = static_cast<Word>(channel.bias) << Stage::kGainBits;
      for (int in = 0; in < shape.depth; in += 2) {
        const int a = channel.weights[in];
        const int b = in + 1 < shape.depth ? channel.weights[in + 1] : 0;
        const Word half = static_cast<std::uint16_t>(Paired ? 256 * a + b : 256 * b + (a & 0xFF));
        packed[quad_at(shape.depth, out, in)] |= half << (in % 4 * 8);
        if (Paired) bias -= static_cast<Word>(127 * b);
      }
      if (kGivesSums) continue;
      const FusedConstants stage = Stage::prepare(channel.stage);
      Word* const stage_words = packed + stage_at(shape.depth, out);
      stage_words[0] = static_cast<Word>(stage.mantissa);
      stage_words[1] = static_cast<Word>(stage.addend);
      stage_words[2] = static_cast<Word>(stage.shift);
    }
  }

  static constexpr std::int8_t weight(const Word* packed, int depth, int out, int in) noexcept {
    const auto half = static_cast<std::int16_t>(packed[quad_at(depth, out, in)] >> (in & 2) * 8);
    const auto low = static_cast<std::int8_t>(half);
    if (in % 2 == (Paired ? 1 : 0)) return low;
    return static_cast<std::int8_t>((Paired ? half - low : half) >> 8);
  }

  static constexpr Sum bias(const Word* packed, int depth, int out) noexcept {
    Word gained = packed[bias_at(depth, out)];
    for (int in = 1; Paired && in < depth; in += 2) {
      gained += static_cast<Word>(127 * weight(packed, depth, out, in));
    }
    return static_cast<Sum>(gained) >> Stage::kGainBits;
  }

  static std::int8_t finish(const Word* packed, int depth, int out, Sum sum) noexcept {
    return Stage::apply(sum * (1 << Stage::kGainBits),
                        load<FusedConstants>(packed + stage_at(depth, out)));
  }

 private:
  static constexpr int bias_at(int depth, int out) noexcept {
    return out / BlockChannels * block_words(depth) + out % BlockChannels;
  }
  static constexpr int quad_at(int depth, int out, int in) noexcept {
    return bias_at(depth, out) + BlockChannels * (1 + in / 4);
  }
  static constexpr int stage_at(int depth, int out) noexcept {
    return (out / BlockChannels + 1) * block_words(depth) -
           3 * (BlockChannels - out % BlockChannels);
  }
};

}  // namespace detail

namespace layout {

/// The fastest form, for sums within 24 bits. Conv2D is best with blocks of 2, Dense with 4.
template <int BlockChannels, Results Exact>
using Paired = detail::BlockLayout<BlockChannels, true, Exact>;

/// For sums within 31 bits.
template <int BlockChannels, Results Exact = Results::kSigned>
using Split = detail::BlockLayout<BlockChannels, false, Exact>;

/// The same two with no output stage, for recurrent layers.
template <int BlockChannels>
using PairedSums = detail::BlockLayout<BlockChannels, true, Results::kSums>;

template <int BlockChannels>
using SplitSums = detail::BlockLayout<BlockChannels, false, Results::kSums>;

}  // namespace layout
}  // namespace kilonet
