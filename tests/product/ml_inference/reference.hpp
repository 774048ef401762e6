// The application's C++ side: its start, and the same models through the C++ interface.
#pragma once

#include <algorithm>

#include "application.h"
#include "print_outputs.hpp"

namespace testing {

template <typename Model>
Model objects[2];

template <typename Work>
int with_model(int model, Work work) {
  return model == kPerceptron ? work(objects<Perceptron>)
         : model == kConv1d   ? work(objects<Conv1d>)
         : model == kConv2d   ? work(objects<Conv2d>)
                              : work(objects<Gru>);
}

inline int q_of(float scale) {
  return 127 - static_cast<int>(kilonet::detail::bits_of(scale) >> 23);
}

}  // namespace testing

void reference_reset(int model, int object) {
  testing::with_model(model, [=](auto* objects) { return objects[object].reset(), 0; });
}

void reference_run(int model, int object, const Value* input, Value* output) {
  testing::with_model(model, [=](auto* objects) {
    auto& it = objects[object];
    std::copy_n(input, it.input().size(), it.input().data());
    it.run();
    std::copy_n(it.output().data(), it.output().size(), output);
    return 0;
  });
}

int reference_input_q(int model) {
  return testing::with_model(model, [](auto* objects) {
    return testing::q_of(std::decay_t<decltype(*objects)>::template Input<>::kScale);
  });
}

int reference_output_q(int model) {
  return testing::with_model(model, [](auto* objects) {
    return testing::q_of(std::decay_t<decltype(*objects)>::template Output<>::kScale);
  });
}

void say(const char* text) { testing::print(text); }

int firmware_main() { return application_main(); }
