// Our own kernels on weights that lie in slow memory, such as external flash.
#pragma once

#include <cstddef>
#include <type_traits>

#include "kilonet/model/offered.hpp"
#include "kilonet/model/policies.hpp"
#include "kilonet/offload/transfer.hpp"

namespace kilonet {
namespace detail {

template <typename Layer, typename = void>
inline constexpr bool kHasOnePixel = false;
template <typename Layer>
inline constexpr bool kHasOnePixel<Layer, std::void_t<decltype(&Layer::run_blocks)>> = true;

/// The C++ compiler prints both numbers with the message.
template <std::size_t Given, std::size_t Least>
struct PageFor {
  static_assert(Given >= Least, "kilonet::PagedWeights: the page is too small; give it Least");
  static constexpr bool kFits = true;
};

}  // namespace detail

/// Each offered layer with weights that no kernel takes runs from a page of `Bytes` in the model,
/// which `Copy` fills. A Dense or a convolution that exceeds it runs some channels at a time.
template <std::size_t Bytes, typename Copy = PlainCopy>
struct PagedWeights {
  static constexpr detail::Role kRole = detail::Role::kPager;

  template <typename Graph>
  class Part {
   public:
    Copy& copy_policy() noexcept { return copy_; }

   protected:
    template <typename Step>
    KILONET_DETAIL_KERNEL Status page(const Byte* in, Byte* out,
                                      [[maybe_unused]] Byte* workspace = nullptr) noexcept {
      using Layer = typename Step::Layer;
      using Constants = typename Layer::Constants;
      if constexpr (sizeof(Constants) <= Bytes || Step::kOpen.kind == Operator::kDepthwiseConv2D) {
        static_assert(detail::PageFor<Bytes, sizeof(Constants)>::kFits);
        const Status status = fetch(0, Step::kOwn, sizeof(Constants));
        if (status != Status::kOk) return status;
        if constexpr (Layer::kWorkspaceBytes > 0) {
          Layer::run(as<Constants>(), in, out, workspace);
        } else {
          Layer::run(as<Constants>(), in, out);
        }
        return status;
      } else {
        return page_by_blocks<Layer>(*Step::kOwn, in, out, workspace);
      }
    }

   private:
    /// The page holds later blocks of channels where the first ones belong, and the output's
    /// address moves on by as many channels. A short last block cannot move, and runs in place.
    template <typename Layer>
    Status page_by_blocks(const typename Layer::Constants& stored, const Byte* in, Byte* out,
                          Byte* workspace) noexcept {
      using Constants = typename Layer::Constants;
      using Output = typename Layer::Output;
      constexpr std::size_t kHead = offsetof(Constants, weights);
      constexpr std::size_t kBlock = sizeof stored.weights / Layer::kBlocks;
      static_assert(detail::PageFor<Bytes, kHead + kBlock>::kFits);
      constexpr int kBlocksInPage = (Bytes - kHead) / kBlock;
      constexpr int kWholeBlocks = Output::kShape.back() / Layer::kBlockChannels;
      constexpr int kOutputBytes = Layer::kBlockChannels * detail::kSizeOf<typename Output::Raw>;

      Status status = fetch(0, &stored, kHead);
      for (int first = 0; first < kWholeBlocks && status == Status::kOk; first += kBlocksInPage) {
        const int count = detail::lesser(kBlocksInPage, kWholeBlocks - first);
        status = fetch(kHead, stored.weights + static_cast<std::size_t>(first) * (kBlock / 4),
                       static_cast<std::size_t>(count) * kBlock);
        if (status == Status::kOk)
          run<Layer>(as<Constants>(), in, out + first * kOutputBytes, workspace, {0, count});
      }
      if (kWholeBlocks < Layer::kBlocks)
        run<Layer>(stored, in, out, workspace, {kWholeBlocks, Layer::kBlocks});
      return status;
    }

    template <typename Layer>
    KILONET_DETAIL_KERNEL static void run(const typename Layer::Constants& constants,
                                          const Byte* in, Byte* out,
                                          [[maybe_unused]] Byte* workspace, Range blocks) noexcept {
      if constexpr (detail::kHasOnePixel<Layer>) {
        Layer::run_blocks(constants, in, out, blocks);
      } else {
        Layer::run_rows(constants, detail::PlainRows<typename Layer::Input>{in}, out, workspace,
                        {{0, Layer::Output::dim(0)}, blocks});
      }
    }

    Status fetch(std::size_t offset, const void* from, std::size_t bytes) noexcept {
      copy_.copy_in(page_ + offset, static_cast<const Byte*>(from), bytes);
      return copy_.finish();
    }

    template <typename Constants>
    const Constants& as() noexcept {
      return *static_cast<const Constants*>(detail::fence<void>(page_));
    }

    alignas(kScratchAlignment) Byte page_[Bytes] = {};
    Copy copy_ = {};
  };
};

}  // namespace kilonet
