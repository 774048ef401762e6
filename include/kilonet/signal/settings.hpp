// How samples become features, and the conventions of the libraries that models are trained with.
#pragma once

namespace kilonet::signal {

enum class Taper { kHann, kHamming, kBlackman, kRectangular };

/// What stands for the half transform before and after a recording. With any but kNone, a frame's
/// time is its centre.
enum class Padding { kNone, kZeros, kReflect };

/// HTK's is 1127 ln(1 + f / 700). Slaney's is linear up to 1 kHz, and logarithmic above.
enum class MelScale { kHtk, kSlaney };

/// Both are DCT-II times sqrt(2 / bands). The orthonormal one divides coefficient 0 by sqrt(2).
enum class Dct { kOrthonormal, kTensorFlow };

/// What no library has a usual value for.
struct Sizes {
  int sample_rate;
  int frame;  ///< Samples under the taper.
  int hop;    ///< Samples from one frame to the next.
  int bands;
  double low;            ///< In Hz, the foot of the first band.
  double high;           ///< And of the last.
  int coefficients = 0;  ///< Of the MFCC, or 0 for the bands themselves.
};

struct Settings : Sizes {
  int fft = 0;                ///< The transform's length.
  double full_scale = 32768;  ///< The sample that counts as 1.
  double preemphasis = 0;     ///< a in x[n] - a x[n - 1], where x[-1] is 0.
  Taper taper = Taper::kHann;
  bool periodic = true;  ///< The taper's period is the frame, and not one sample less.
  /// Whether a frame lies in the middle of its transform's samples, or else at their start.
  bool frame_in_middle = true;
  Padding padding = Padding::kNone;
  bool power = true;  ///< Or else the magnitude.
  MelScale mel_scale = MelScale::kHtk;
  bool slopes_in_mel = false;  ///< A band's sides are straight over mels, or else over Hz.
  bool unit_area = false;      ///< Of each band over Hz, or else its peak is 1.
  bool decibels = true;        ///< 10 log10, or else ln.
  double floor = 1e-10;
  bool adds_floor = false;  ///< log(x + floor), or else log(max(x, floor)).
  /// If not 0, no band lies more than so many decibels, as 10 log10, below the greatest of its
  /// spectrogram.
  double range = 0;
  Dct dct = Dct::kOrthonormal;
  bool time_last = false;  ///< A spectrogram is values by frames, and not frames by values.

  /// Of one column.
  constexpr int values() const noexcept { return coefficients > 0 ? coefficients : bands; }

  /// The samples that a frame waits for.
  constexpr int span() const noexcept { return frame_in_middle ? fft : frame; }
  constexpr int padded() const noexcept { return padding == Padding::kNone ? 0 : span() / 2; }

  /// The columns of a whole recording.
  constexpr int frames_in(int samples) const noexcept {
    return samples + 2 * padded() < span() ? 0 : 1 + (samples + 2 * padded() - span()) / hop;
  }
};

/// tf.signal, as in the example of mfccs_from_log_mel_spectrograms.
constexpr Settings tf(Sizes sizes) noexcept {
  Settings settings = {sizes};
  for (settings.fft = 2; settings.fft < sizes.frame && settings.fft < 1 << 30;) settings.fft *= 2;
  settings.periodic = sizes.frame % 2 == 0;  // Its tapers of odd length are symmetric.
  settings.frame_in_middle = false;
  settings.power = false;
  settings.slopes_in_mel = true;
  settings.decibels = false;
  settings.floor = 1e-6;
  settings.adds_floor = true;
  settings.dct = Dct::kTensorFlow;
  return settings;
}

/// torchaudio's MFCC, and its MelSpectrogram with AmplitudeToDB. Only the first limits the range.
constexpr Settings torchaudio(Sizes sizes) noexcept {
  Settings settings = {sizes, sizes.frame};
  settings.padding = Padding::kReflect;
  settings.range = sizes.coefficients > 0 ? 80 : 0;
  return settings;
}

/// librosa from 0.10 on: mfcc, and melspectrogram with power_to_db.
constexpr Settings librosa(Sizes sizes) noexcept {
  Settings settings = {sizes, sizes.frame};
  settings.padding = Padding::kZeros;
  settings.mel_scale = MelScale::kSlaney;
  settings.unit_area = true;
  settings.range = 80;
  return settings;
}

namespace detail {

inline constexpr int kLongestTransform = 4096;
inline constexpr int kGreatestRadix = 13;

constexpr bool has_valid_frames(const Settings& s) noexcept {
  return s.sample_rate > 0 && s.hop > 0 && s.hop <= 1 << 20 && s.frame > 1 && s.frame <= s.fft;
}

constexpr bool has_valid_transform(const Settings& s) noexcept {
  int rest = s.fft;
  for (int factor = 2; factor <= kGreatestRadix; ++factor) {
    while (rest > 1 && rest % factor == 0) rest /= factor;
  }
  return rest == 1 && s.fft % 2 == 0 && s.fft >= 8 && s.fft <= kLongestTransform;
}

constexpr bool has_valid_bands(const Settings& s) noexcept {
  return s.bands > 0 && s.bands <= 256 && s.coefficients >= 0 && s.coefficients <= s.bands &&
         s.low >= 0 && s.low + 1 <= s.high && 2 * s.high <= s.sample_rate;
}

constexpr bool has_valid_levels(const Settings& s) noexcept {
  return s.floor >= 1e-30 && s.floor <= 1e30 && s.range >= 0 && s.range <= 1000 &&
         s.full_scale >= 1 && s.full_scale <= 65536 && s.preemphasis >= 0 && s.preemphasis <= 1;
}

}  // namespace detail
}  // namespace kilonet::signal
