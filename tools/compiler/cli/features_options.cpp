#include <map>
#include <set>
#include <string>

#include "audio/recordings.hpp"
#include "cli/options.hpp"
#include "emit/names.hpp"

namespace kilonet::compiler {
namespace {

template <typename Value, typename Take>
CLI::Option* add_choice(CLI::App& verb, const char* name, std::map<std::string, Value> choices,
                        Take take, const char* help) {
  return verb
      .add_option_function<std::string>(
          name, [=](const std::string& chosen) { take(choices.at(chosen)); }, help)
      ->check(CLI::IsMember(choices));
}

void add_preset_changes(CLI::App& verb, FeaturesRequest& request) {
  using namespace signal;
  const auto setter = [&request](auto member) {
    return [&request, member](auto value) {
      request.changes.emplace_back([=](Settings& s) { s.*member = value; });
    };
  };
  const auto either = [&](const char* name, bool Settings::*member,
                          std::pair<const char*, const char*> words, const char* help) {
    add_choice<bool>(verb, name, {{words.first, true}, {words.second, false}}, setter(member),
                     help);
  };
  verb.option_defaults()->group("In place of the preset's");
  verb.add_option_function<int>("--fft", setter(&Settings::fft), "The transform's length");
  verb.add_option_function<double>("--full-scale", setter(&Settings::full_scale),
                                   "The sample that counts as 1");
  verb.add_option_function<double>("--preemphasis", setter(&Settings::preemphasis),
                                   "a in x[n] - a x[n - 1]");
  add_choice<Taper>(verb, "--window",
                    {{"hann", Taper::kHann},
                     {"hamming", Taper::kHamming},
                     {"blackman", Taper::kBlackman},
                     {"rectangular", Taper::kRectangular}},
                    setter(&Settings::taper), "The taper of a frame");
  either("--symmetry", &Settings::periodic, {"periodic", "symmetric"}, "Of the taper");
  either("--frame-at", &Settings::frame_in_middle, {"middle", "start"},
         "Where a frame lies in a longer transform");
  add_choice<Padding>(
      verb, "--centre,--center",
      {{"none", Padding::kNone}, {"zeros", Padding::kZeros}, {"reflect", Padding::kReflect}},
      setter(&Settings::padding), "What pads half a transform at each end");
  either("--spectrum", &Settings::power, {"power", "magnitude"}, "What the bands add up");
  add_choice<MelScale>(verb, "--mel-scale",
                       {{"htk", MelScale::kHtk}, {"slaney", MelScale::kSlaney}},
                       setter(&Settings::mel_scale), "How the bands are spaced");
  either("--slopes", &Settings::slopes_in_mel, {"mel", "hz"},
         "Over what a band's sides are straight");
  either("--norm", &Settings::unit_area, {"slaney", "none"},
         "Whether a band has the area 1, or the peak 1");
  either("--log", &Settings::decibels, {"db", "natural"}, "10 log10, or ln");
  verb.add_option_function<double>("--floor", setter(&Settings::floor),
                                   "Of the logarithm's argument");
  either("--floor-by", &Settings::adds_floor, {"sum", "max"},
         "log(x + floor), or log(max(x, floor))");
  verb.add_option_function<double>("--top-db", setter(&Settings::range),
                                   "The range below a recording's greatest value; 0 for any");
  add_choice<Dct>(verb, "--dct", {{"ortho", Dct::kOrthonormal}, {"tf", Dct::kTensorFlow}},
                  setter(&Settings::dct), "The scale of coefficient 0")
      ->needs("--mfcc");
  either("--time", &Settings::time_last, {"last", "first"}, "The axis of frames; first by default");
}

}  // namespace

void add_features_options(CLI::App& verb, FeaturesRequest& request) {
  const CLI::Range count(1, 1 << 28);
  verb.add_option("RECORDINGS", request.recordings, "WAV files, or folders of them by class")
      ->required();
  verb.add_option("-o,--output", request.output, "A .npz file, with x and the labels y")
      ->required();
  verb.add_option("--classes", request.classes, "The folders' names by number, as no,yes,stop")
      ->delimiter(',')
      ->allow_extra_args(false);
  add_choice<signal::Settings (*)(signal::Sizes)>(
      verb, "--preset",
      {{"tf", signal::tf}, {"torchaudio", signal::torchaudio}, {"librosa", signal::librosa}},
      [&request](auto preset) { request.preset = preset; }, "The library whose conventions count")
      ->required();
  verb.add_option("--frame", request.sizes.frame, "Samples in a frame")->required()->check(count);
  verb.add_option("--hop", request.sizes.hop, "Samples from one frame to the next")
      ->required()
      ->check(count);
  verb.add_option("--bands", request.sizes.bands, "Mel bands")->required()->check(count);
  verb.add_option("--low", request.sizes.low, "The first band's foot in Hz; 0 by default");
  verb.add_option("--high", request.sizes.high, "The last band's foot; half the rate by default")
      ->check(CLI::PositiveNumber);
  verb.add_option("--mfcc", request.sizes.coefficients,
                  "So many cepstral coefficients, not the bands")
      ->check(count);
  verb.add_option("--rate", request.sizes.sample_rate,
                  "The microphone's sample rate; 16000 by default")
      ->check(count);
  verb.add_option("--samples", request.samples, "Cut or pad each recording to this length")
      ->check(count);
  verb.add_option("--channel", request.channel, "One channel, counted from 0, or mean")
      ->transform(
          CLI::Transformer(std::map<std::string, int>{{"mean", kMeanOfChannels}}).description(""))
      ->check(CLI::Range(kMeanOfChannels, 1023));
  verb.add_flag("--fixed-point", request.fixed_point, "Compute as a core without an FPU does");
  CLI::Option* const header =
      verb.add_option("--header", request.header, "Also write the settings for firmware");
  verb.add_option("--name", request.name, "The header's namespace; audio by default")
      ->needs(header)
      ->check(
          [](const std::string& name) { return is_namespace_name(name) ? "" : "give a C++ name"; });
  add_preset_changes(verb, request);
  verb.parse_complete_callback([&classes = request.classes] {
    if (std::set(classes.begin(), classes.end()).size() != classes.size())
      throw CLI::ValidationError("--classes", "it lists a class twice; give each one number");
  });
}

}  // namespace kilonet::compiler
