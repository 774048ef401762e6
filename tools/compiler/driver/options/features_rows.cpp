// The options of `kilonet features`.
#include <sstream>

#include "audio/recordings.hpp"
#include "driver/options/values.hpp"
#include "emit/names.hpp"

namespace kilonet::compiler::option {
namespace {

using signal::Settings;
constexpr auto kFeatures = &Request::features;

void add_classes(Request& request, const std::string& list) {
  std::istringstream names(list);
  for (std::string name; std::getline(names, name, ',');) {
    if (!name.empty()) request.features.classes.push_back(name);
  }
}

Rows recording_rows() {
  using signal::Sizes;
  constexpr auto kSizes = &FeaturesRequest::sizes;
  const Reader<int> count = integer(1, 1 << 28);
  const auto preset = one_of<Settings (*)(Sizes)>(
      {{"tf", signal::tf}, {"torchaudio", signal::torchaudio}, {"librosa", signal::librosa}});
  return {{"recordings", kFeaturesVerb, into(text("PATH"), kFeatures, &FeaturesRequest::recordings),
           "WAV files, or folders of them by class", Presence::kPositional},
          {"output", kFeaturesVerb, into(text("FILE"), kFeatures, &FeaturesRequest::output),
           "A .npz file, with x and the labels y", Presence::kRequired, "-o"},
          {"classes", kFeaturesVerb, calling(text(), add_classes, true),
           "The folders' names by number, as no,yes,stop"},
          {"preset", kFeaturesVerb, into(preset, kFeatures, &FeaturesRequest::preset),
           "The library whose conventions count", Presence::kRequired},
          {"frame", kFeaturesVerb, into(count, kFeatures, kSizes, &Sizes::frame),
           "Samples in a frame", Presence::kRequired},
          {"hop", kFeaturesVerb, into(count, kFeatures, kSizes, &Sizes::hop),
           "Samples from one frame to the next", Presence::kRequired},
          {"bands", kFeaturesVerb, into(count, kFeatures, kSizes, &Sizes::bands), "Mel bands",
           Presence::kRequired},
          {"low", kFeaturesVerb, into(number(), kFeatures, kSizes, &Sizes::low),
           "The first band's foot in Hz; 0 by default"},
          {"high", kFeaturesVerb, into(number(0.001, 1 << 28), kFeatures, kSizes, &Sizes::high),
           "The last band's foot; half the rate by default"},
          {"mfcc", kFeaturesVerb, into(count, kFeatures, kSizes, &Sizes::coefficients),
           "So many cepstral coefficients, not the bands"},
          {"rate", kFeaturesVerb, into(count, kFeatures, kSizes, &Sizes::sample_rate),
           "The microphone's sample rate; 16000 by default"},
          {"samples", kFeaturesVerb, into(count, kFeatures, &FeaturesRequest::samples),
           "Cut or pad each recording to this length"},
          {"channel", kFeaturesVerb,
           into(integer_or("mean", kMeanOfChannels, 0, 1023), kFeatures, &FeaturesRequest::channel),
           "One channel, counted from 0, or mean"},
          {"fixed-point", kFeaturesVerb, into(flag(), kFeatures, &FeaturesRequest::fixed_point),
           "Compute as a core without an FPU does"},
          {"header", kFeaturesVerb, into(text("FILE"), kFeatures, &FeaturesRequest::header),
           "Also write the settings for firmware"},
          {"name", kFeaturesVerb,
           into(text_that(is_namespace_name, "give a C++ name"), kFeatures, &FeaturesRequest::name),
           "The header's namespace; audio by default"}};
}

/// Of an option that takes the place of one of the preset's settings.
template <typename T, typename Member>
Option change_row(const char* name, const Reader<T>& reader, Member member, const char* help) {
  const auto record = [=](Request& request, T value) {
    request.features.changes.emplace_back([=](Settings& settings) { settings.*member = value; });
  };
  return {name, kFeaturesVerb, calling(reader, record), help};
}

Reader<bool> either(const char* if_true, const char* if_false) {
  return one_of<bool>({{if_true, true}, {if_false, false}});
}

Rows preset_rows() {
  using namespace signal;
  const auto taper = one_of<Taper>({{"hann", Taper::kHann},
                                    {"hamming", Taper::kHamming},
                                    {"blackman", Taper::kBlackman},
                                    {"rectangular", Taper::kRectangular}});
  const auto scale = one_of<MelScale>({{"htk", MelScale::kHtk}, {"slaney", MelScale::kSlaney}});
  const auto dct = one_of<Dct>({{"ortho", Dct::kOrthonormal}, {"tf", Dct::kTensorFlow}});
  const auto padding = one_of<signal::Padding>({{"none", signal::Padding::kNone},
                                                {"zeros", signal::Padding::kZeros},
                                                {"reflect", signal::Padding::kReflect}});
  Option centre =
      change_row("centre", padding, &Settings::padding, "What pads half a transform at each end");
  centre.alias = "--center";
  return {
      change_row("fft", integer(0), &Settings::fft, "The transform's length"),
      change_row("full-scale", number(), &Settings::full_scale, "The sample that counts as 1"),
      change_row("preemphasis", number(), &Settings::preemphasis, "a in x[n] - a x[n - 1]"),
      change_row("window", taper, &Settings::taper, "The taper of a frame"),
      change_row("symmetry", either("periodic", "symmetric"), &Settings::periodic, "Of the taper"),
      change_row("frame-at", either("middle", "start"), &Settings::frame_in_middle,
                 "Where a frame lies in a longer transform"),
      centre,
      change_row("spectrum", either("power", "magnitude"), &Settings::power,
                 "What the bands add up"),
      change_row("mel-scale", scale, &Settings::mel_scale, "How the bands are spaced"),
      change_row("slopes", either("mel", "hz"), &Settings::slopes_in_mel,
                 "Over what a band's sides are straight"),
      change_row("norm", either("slaney", "none"), &Settings::unit_area,
                 "Whether a band has the area 1, or the peak 1"),
      change_row("log", either("db", "natural"), &Settings::decibels, "10 log10, or ln"),
      change_row("floor", number(), &Settings::floor, "Of the logarithm's argument"),
      change_row("floor-by", either("sum", "max"), &Settings::adds_floor,
                 "log(x + floor), or log(max(x, floor))"),
      change_row("top-db", number(), &Settings::range,
                 "The range below a recording's greatest value; 0 for any"),
      change_row("dct", dct, &Settings::dct, "The scale of coefficient 0"),
      change_row("time", either("last", "first"), &Settings::time_last,
                 "The axis of frames; first by default")};
}

}  // namespace

Rows features_rows() {
  Rows table;
  add_group(table, "Options", recording_rows());
  add_group(table, "In place of the preset's", preset_rows());
  return table;
}

}  // namespace kilonet::compiler::option
