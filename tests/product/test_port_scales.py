"""Inputs and outputs whose scales are no constants, through each interface of the firmware."""

import numpy as np
import pytest

from tests.product import hard_models
from tests.product.hard_models import about_the_mean, hard, step
from tests.product.test_emit_c import build_c
from tests.product.test_updates import HOST, array, output_of, pack
from tests.toolchain import M4, Toolchain, execute, kilonet, model_file

FRAMES = 40


def both_ends(folder, seed=0):
    """Sensors in their own units, to a regression in its own."""
    rng = np.random.default_rng(seed)
    mean, deviation = np.array([101_300 + 300 * seed, 20, 3.3]), np.array([500, 4 + seed, 0.05])
    nodes, weights = hard_models.perceptron("z", "u", rng, [3, 12, 2])
    nodes = [step("Sub", "x mean", "centred"), step("Div", "centred deviation", "z"), *nodes]
    nodes += [step("Mul", "u units", "scaled"), step("Add", "scaled zeros", "y")]
    samples = mean + deviation * rng.uniform(-2, 2, (300 + FRAMES, 3))
    constants = {"units": [300, 0.1], "zeros": [2000 + 500 * seed, 0.5]}
    return hard(folder, nodes, samples, mean=mean, deviation=deviation, **constants, **weights)


def compiled(model, folder, name, *options):
    options = model.options("--format", "int8", "--name", name, *options)
    kilonet("compile", model.model, "-o", folder / f"{name}.hpp", *options)
    return folder / f"{name}.hpp"


def frames_of(model):
    return (
        f"const float kFrames[] = {{{', '.join(f'{x:.9e}F' for x in np.load(model.unseen).flat)}}};"
    )


def is_close(model, printed):
    exact, given = model.exact(), np.array(printed.split(), float).reshape(FRAMES, -1)
    return all(about_the_mean(exact[:, i], given[:, i]) > 24 for i in range(2))


def test_every_way_to_convert_gives_the_same_values(tmp_path):
    model = both_ends(tmp_path)
    compiled(model, tmp_path, "net")
    compiled(model, tmp_path, "halves", "--split", "cortex-m0plus=..relu")
    code = f"""
        #include <cstdio>
        #include <cstring>
        #include "halves.hpp"
        #include "net.hpp"
        {frames_of(model)}
        int firmware_main() {{
          static net::Model<> model;
          static halves::Model<> split;
          using In = net::Model<>::Input<>;
          using Out = net::Model<>::Output<>;
          static_assert(kilonet::kHasOwnScales<In> && kilonet::kHasOwnScales<Out>);
          for (const float* frame = kFrames; frame != kFrames + 3 * {FRAMES}; frame += 3) {{
            In::Raw raw[3];
            kilonet::to_raw<In>(frame, raw);
            model.set_input(frame);
            split.set_input(frame);
            if (std::memcmp(raw, model.input().data(), 3) != 0) return 1;
            const auto [scale, offset] = split.input_conversion(2);
            if (__builtin_fabsf(scale * raw[2] + offset - frame[2]) > scale) return 2;
            model.run();
            split.run();
            for (unsigned i = 0; i < 2; ++i) {{
              const float value = model.output_value(i);
              if (value != kilonet::to_real<Out>(model.output()[i], i)) return 3;
              if (value != split.output_value(i)) return 4;
              std::printf("%.9g ", double(value));
            }}
          }}
          return __builtin_isnan(model.output_value(2)) ? 0 : 5;
        }}"""
    assert is_close(model, output_of(HOST, tmp_path, code))


def test_a_weight_file_brings_its_own_scales_to_the_c_interface(tmp_path):
    old, new = both_ends(tmp_path / "old"), both_ends(tmp_path / "new", seed=1)
    options = old.options("--format", "int8", "--updatable", "--emit", "c", "--name", "net")
    kilonet("compile", old.model, "-o", tmp_path, *options)
    code = f"""
        #include <stdio.h>
        #include "net_c.h"
        {array("file", pack(new.model, tmp_path / "net.hpp", *new.options()))} {frames_of(new)}
        int application(void);
        int application(void) {{
          static net_model model;
          float values[2], scale, offset;
          CHECK(net_load(&model, file, sizeof file) == NET_OK);
          for (int frame = 0; frame < {FRAMES}; ++frame) {{
            net_set_input0(&model, kFrames + 3 * frame, 3);
            net_run(&model);
            net_get_output0(&model, values, 2);
            CHECK(net_output0_conversion(&model, 1, &scale, &offset) == NET_OK);
            CHECK(values[1] == scale * net_output0(&model)[1] + offset);
            printf("%.9g %.9g ", (double)values[0], (double)values[1]);
          }}
          return 0;
        }}
    """
    assert is_close(new, HOST.run(build_c(tmp_path, HOST, code, tmp_path / "net_c.cpp")))


def test_audio_features_follow_the_scales_of_the_input(tmp_path):
    """A spectrogram must write what set_input() makes of its floats, whatever a column's place."""
    rng = np.random.default_rng(0)
    nodes = [step("Sub", "x mean", "centred"), step("Flatten", "centred", "flat")]
    nodes += [step("MatMul", "flat w", "y")]
    mean = 10 * rng.normal(size=(1, 3, 4))
    samples = 2 * rng.normal(size=(301, 3, 4)) + mean
    model = hard(tmp_path, nodes, samples, mean=mean, w=rng.normal(size=(12, 2)))
    compiled(model, tmp_path, "net", "--port-scales", "own")
    code = """
        #include <cstring>
        #include <kilonet/signal.hpp>
        #include "net.hpp"
        using namespace kilonet;
        inline constexpr signal::Settings kAudio = signal::torchaudio({8000, 32, 16, 4, 0, 4000});
        int firmware_main() {
          using In = net::Model<>::Input<>;
          static_assert(In::kConversionCount == 12);
          static signal::Spectrogram<kAudio, In> direct;
          static signal::Spectrogram<kAudio, Tensor<Float32, 3, 4>> floats;
          std::int16_t sound[200];
          for (int i = 0; i < 200; ++i) sound[i] = static_cast<std::int16_t>(i * i * 977 % 30011);
          direct.push(sound, 200);
          floats.push(sound, 200);
          float reals[12];
          In::Raw raw[12], expected[12];
          if (!direct.write(raw) || !floats.write(reals)) return 1;
          to_raw<In>(reals, expected);
          return std::memcmp(raw, expected, 12) == 0 ? 0 : 2;
        }"""
    assert output_of(Toolchain("gcc", M4), tmp_path, code) == ""


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_what_would_be_silently_wrong_does_not_compile(tmp_path, compiler):
    model = both_ends(tmp_path)
    compiled(model, tmp_path, "own")
    kilonet(
        "compile",
        model_file("residual_block"),
        "--updatable",
        "-o",
        tmp_path / "affine.hpp",
        "--name",
        "affine",
    )
    misuses = {
        "(void)Own::Input<>::kScale": "scales of their own",
        "Own().output_quantisation()": "scales of their own",
        "(void)Affine::Output<>::kZeroPoint": "load() may change",
        "kilonet::to_raw<Affine::Input<>>(&two[0], raw)": "load() may change",
        "Affine().set_input(two)": "the array is too short",
    }
    source = tmp_path / "main.cpp"
    source.write_text(f"""
        #include "affine.hpp"
        #include "own.hpp"
        using Own = own::Model<>;
        using Affine = affine::Model<>;
        float two[2];
        signed char* raw;
        void misuse() {{ {";".join(misuses)}; }}""")
    errors = execute(*Toolchain(compiler).command(), "-fsyntax-only", source).stderr.splitlines()
    for message in set(misuses.values()):
        found = [line for line in errors if "error: static" in line and message in line]
        assert len(found) >= list(misuses.values()).count(message), message
