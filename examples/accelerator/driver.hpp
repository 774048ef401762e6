// The kernel that hands layers to the device.
#pragma once

#include <cstdint>
#include <kilonet/kilonet.hpp>

#include "device.hpp"

namespace example {

struct Driver {
  static constexpr bool takes(const kilonet::OpenLayer& layer) {
    return layer.output().element == kilonet::Element::kInt8 &&
           kilonet::least_fast_bytes(layer) <= Device::kLocalBytes;
  }

  static kilonet::Status run(Device& device, const kilonet::OpenLayer& layer) {
    kilonet::Byte staging[256];
    const kilonet::FastMemory memory = {device.local(), kilonet::kHwio, {staging, sizeof staging}};
    const auto execute = [&](const kilonet::OpenLayer& slice) {
      return device.execute(command_for(device, slice));
    };
    return kilonet::run_in_slices(layer, memory, device, execute).status;
  }

  /// For a slice that lies in the device.
  static Command command_for(const Device& device, const kilonet::OpenLayer& slice) {
    const auto picture = [&](const kilonet::TensorRef& tensor) -> Picture {
      return {device.address_of(tensor.data), tensor.shape[0], tensor.shape[1], tensor.shape[2],
              tensor.zero_point};
    };
    return {slice.kind,
            picture(slice.input()),
            slice.kind == kilonet::Operator::kAdd ? picture(slice.input(1)) : Picture{},
            picture(slice.output()),
            slice.has_weights() ? device.address_of(slice.weights().data) : 0,
            slice.has_weights() ? device.address_of(slice.bias().data) : 0,
            device.address_of(slice.multipliers.data()),
            slice.rows,
            slice.columns,
            {static_cast<std::int32_t>(slice.bounds.low),
             static_cast<std::int32_t>(slice.bounds.high)}};
  }
};

}  // namespace example
