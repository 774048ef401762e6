// Tells whether the voltage on A0 is steady, rising or falling, with one layer written by hand.
//
// For a trained model, run `kilonet compile model.tflite -o net.hpp` in the sketch's folder,
// include "net.hpp" after Kilonet.h, and declare `net::Model<> model;`.
#include <Kilonet.h>

constexpr int kReadings = 4;
constexpr int kTrendCount = 3;
constexpr const char* kTrends[kTrendCount] = {"steady", "rising", "falling"};

using Readings = kilonet::Tensor<kilonet::Q<int8_t, 7>, kReadings>;  // From -1 to 1.
using Scores = kilonet::Tensor<kilonet::Q<int16_t, 7>, kTrendCount>;
using Layer = kilonet::Dense<Readings, kilonet::Q<int8_t, 0>, Scores>;

// The bias has 7 fraction bits, so a slope must score more than 1/8.
constexpr int8_t kWeights[kTrendCount][kReadings] = {{0, 0, 0, 0}, {-3, -1, 1, 3}, {3, 1, -1, -3}};
constexpr int32_t kBias[kTrendCount] = {16, 0, 0};

kilonet::Model<kilonet::Sequential<kilonet::WithWeights<Layer, kWeights, kBias>>> model;

void setup() { Serial.begin(115200); }

void loop() {
  float readings[kReadings];
  for (float& reading : readings) {
    reading = static_cast<float>(analogRead(A0)) / 1024;
    delay(100);
  }
  model.set_input(readings);
  model.run();

  const auto scores = model.output();
  size_t best = 0;
  for (size_t i = 1; i < scores.size(); ++i) {
    if (scores[i] > scores[best]) best = i;
  }
  Serial.println(kTrends[best]);
}
