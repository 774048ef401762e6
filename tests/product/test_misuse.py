"""Each misuse of the library fails to compile, with a message that says what to change."""

import re

import pytest

from tests.toolchain import HOST_VIEW_FLAGS, ROOT, Toolchain, execute

PRELUDE = """
    #include <kilonet/kilonet.hpp>
    using namespace kilonet;
    template <int... Dims> using I = Tensor<Int8, Dims...>;
    template <int... Dims> using F = Tensor<Float32, Dims...>;
    template <int... Dims> using U = Tensor<Uint8, Dims...>;
    template <int Bits> using Q8 = Q<std::int8_t, Bits>;
    using One = Window<Axis<1>>;
    using Table = Lookup<I<16>, I<16>>;
    struct Constants { Table::Constants table; };
    template <typename... Places> struct Graph : GraphDefaults {
      using Inputs = List<Port<I<16>, At<0>>>;
      using Outputs = Inputs;
      using Steps = List<Step<Table, &Constants::table, Places...>>;
      static constexpr int kScratchBytes = 32, kModelHash = 0, kStructureHash = 0;
      static const Constants& constants();
    };
    using Good = Graph<At<0>, At<16>>;
    inline constexpr Direction kWay = Direction::kForward;
    ScratchArea<8> small;
    template <typename... Buffers> auto run_on(Model<Good>& model, Buffers&... buffers) {
      return model.run(buffers...);
    }
    using Bytes = signed char[16];
"""

# A part of the message, and a type that must not be made or a function that must not be named.
MISUSES = {
    "a spatial layer takes": "Conv2D<I<1, 2, 2, 2>, Int8, I<2, 2, 2>, One>",
    "both operands the output's rank": "Add<I<2>, I<2, 2>, I<2, 2>>",
    "an operand's dimensions": "&Add<I<3>, I<2>, I<2>>::run",
    "only global pooling": "&MaxPool2D<I<2, 2, 1>, I<2, 2, 1>, One>::begin",
    "pooling keeps the format": "MaxPool2D<I<2, 2, 1>, I<2, 2, 2>, One>",
    "a pooling window has no dilation": "MaxPool2D<I<2, 2, 1>, I<3, 3, 1>, One>",
    "finer than a product": "Dense<Tensor<Q8<1>, 2>, Q8<1>, Tensor<Q8<3>, 2>>",
    "formats do not mix": "Dense<I<2>, Float32, I<2>>",
    "layout is for other formats": "Dense<F<2>, Float32, F<2>, layout::Split<2>>",
    "Add: unsupported formats": "Add<U<2>, U<2>, U<2>>::Constants",
    "Affine: unsupported storage": "Affine<long>",
    "Axis: size": "Axis<0>",
    "a multiple of the input's": "DepthwiseConv2D<I<1, 1, 2>, Int8, I<1, 1, 3>, One>",
    "Dequantize: go": "Dequantize<F<2>, F<2>>",
    "Lookup: give": "Lookup<I<2>, I<3>>",
    "Mean: give both": "Mean<I<2, 2>, I<2>>",
    "Mean: make each": "&Mean<I<3, 3>, I<1, 2>>::run",
    "Mean: unsupported formats": "Mean<U<2, 2>, U<1, 2>>::Constants",
    "operands overlap": "Model<Graph<At<0>, At<8>>>",
    "no such input": "Model<Good>::Input<1>",
    "unknown policy": "Model<Good, int>",
    "Mul: unsupported formats": "Mul<U<2>, U<2>, U<2>>::Constants",
    "Pad: give both": "Pad<I<2, 2>, I<3, 3>, 1>",
    "padded input does not fit": "&Pad<I<2, 2>, I<2, 2>, 0, 1>::run",
    "Q: unsupported storage": "Q<float, 3>",
    "Quantize: go": "Quantize<I<2>, I<2>>",
    "Softmax: give both": "Softmax<I<2>, I<3>>",
    "Softmax: unsupported": "Softmax<U<2>, U<2>>",
    "Concat: give the parts": "&Concat<I<2, 3>, I<2, 1>, I<2, 1>>::run",
    "Conv1D: give both": "Conv1D<I<2, 2, 2>, Int8, I<2, 2>, Axis<1>>",
    "Copy: give both": "Copy<I<4>, I<2, 2>, 0, 1>",
    "Copy: it reads beyond": "&Copy<I<4>, I<2>, 1, 3>::run",
    "Div: unsupported": "Div<U<2>, U<2>, U<2>>::Constants",
    "Gather: give both": "Gather<I<2, 2, 2>, I<2, 2, 3>>",
    "Gru: unsupported": "Gru<I<2, 2>, Int8, I<2>>",
    "Lstm: unsupported": "Lstm<I<2, 2>, Int8, I<2>, Recurrence<kWay, function::Silu>>",
    "SimpleRnn: unsupported": "SimpleRnn<I<2, 2>, Int8, I<2>>",
    "takes [time, features]": "Gru<F<2, 2, 2, 2>, Float32, F<4, 2>>",
    "the input's batch and time": "Gru<F<3, 2>, Float32, F<2, 2>>",
    "Map: use Float32": "Map<I<2>, I<2>, function::Tanh>",
    "Normalise: use Float32": "Normalise<I<2>, I<2>>",
    "takes Float32 alone": "Maximum<I<2>, I<2>, I<2>>::Constants",
    "1 to 8 channels": "layout::Interleaved<9>",
    "a multiple of the multiplier": (
        "DepthwiseConv2D<F<1, 1, 2>, Float32, F<1, 1, 6>, One, layout::Interleaved<4>>"
    ),
    "the area is too small": "Model<Good, SharedScratch<small>>",
    "a buffer for each input": "&run_on<Bytes>",
    "a pointer has no size": "&run_on<signed char*, Bytes>",
    "does not suit its input or output": "&run_on<Bytes, signed char[15]>",
    "an output's buffer is const": "&run_on<Bytes, const Bytes>",
    "one place for each input": "Step<Table, &Constants::table, At<0>>",
    "every dimension": "I<0>",
    "1 to 4 channels": "layout::Split<5>",
}
HOST_MISUSE = "name the tensor that the view shows"
# These concern the compiler's flags.
FLAGS = {
    "little-endian": "-Wno-error -U__BYTE_ORDER__ -D__BYTE_ORDER__=4321",
    "needs C++17": "-std=c++14",
}


def errors_of(folder, code, *flags):
    source = folder / "misuse.cpp"
    source.write_text(code)
    return execute(*Toolchain("clang").command(), "-fsyntax-only", *flags, source).stderr


def test_the_prelude_is_sound(tmp_path):
    assert errors_of(tmp_path, PRELUDE + "auto used = &run_on<const Bytes, Bytes>;") == ""


@pytest.mark.parametrize("message", MISUSES)
def test_misuse(tmp_path, message):
    misuse = MISUSES[message]
    use = f"auto used = {misuse};" if misuse[0] == "&" else f"auto used = sizeof({misuse});"
    assert re.search(
        f"error: static_assert.*{re.escape(message)}", errors_of(tmp_path, PRELUDE + use)
    )


@pytest.mark.parametrize("message", FLAGS)
def test_unsuitable_flags(tmp_path, message):
    code = "#include <kilonet/kilonet.hpp>"
    assert message in errors_of(tmp_path, code, *FLAGS[message].split())


def test_a_view_under_another_shape(tmp_path):
    code = """
        #include <kilonet/host/eigen.hpp>
        using namespace kilonet;
        auto used = as_matrix<Tensor<Float32, 3>>(View<float, 4>(nullptr));
    """
    assert HOST_MISUSE in errors_of(tmp_path, code, *HOST_VIEW_FLAGS.split())


def test_every_message_has_its_misuse():
    for header in (ROOT / "include").rglob("*.hpp"):
        joined = re.sub(r'"\s+"', "", header.read_text())
        for message in re.findall(r'"kilonet:[^"]*"', joined):
            assert any(part in message for part in [*MISUSES, *FLAGS, HOST_MISUSE]), message
