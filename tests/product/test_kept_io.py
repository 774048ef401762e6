"""By default a run leaves the inputs, and writing an input leaves the outputs."""

import json

import pytest

from tests.product.recorded import embed
from tests.product.tiny_onnx import graph, node, port, saved
from tests.toolchain import M0PLUS, Toolchain, kilonet, model_file

PROGRAM = """
    #include <cstring>
    #include "claim.hpp"
    MODELS
    template <typename Model, std::size_t... In>
    void check(Model& model, std::index_sequence<In...>) {
      const auto fill = [](auto view, int first) {
        for (auto& value : view) value = static_cast<std::decay_t<decltype(value)>>(first++ % 7);
      };
      const auto bytes = [](auto view) {
        return std::string(reinterpret_cast<const char*>(view.data()),
                           view.size() * sizeof view[0]);
      };
      const auto inputs = [&] { return (bytes(model.template input<In>()) + ...); };
      (fill(model.template input<In>(), 1), ...);
      const std::string written = inputs();
      for (int run = 0; run < 3; ++run) model.run();
      testing::claim(inputs() == written, "the inputs stay");
      const std::string computed = bytes(model.output());
      (fill(model.template input<In>(), 3), ...);
      testing::claim(bytes(model.output()) == computed, "the output stands");
    }
    template <typename Model> void check() {
      static Model model;
      check(model, std::make_index_sequence<Model::kInputCount>());
    }
    int firmware_main() { CHECKS; return 0; }
"""
BY_HAND = """
    using Values = kilonet::Tensor<kilonet::Q<std::int16_t, 4>, 8>;
    using Finer = kilonet::Tensor<kilonet::Q<std::int16_t, 6>, 8>;
    using kilonet::Convert;
    template <template <typename...> class Chain>
    using ByHand = kilonet::Model<Chain<Convert<Values, Finer>, Convert<Finer, Finer>>>;
"""


def claims(folder, options, chain):
    """Those that fail, for a model of each kind."""
    viewing = saved(folder / "view.onnx", graph([node("Flatten", ["x"], ["y"])]))
    kilonet("compile", viewing, "-o", folder / "view.hpp", *options)
    models = [
        '#include <string>\n#include "view.hpp"\n',
        embed("residual_block", folder, *options, name="whole"),
        embed("add_broadcast", folder, *options, name="several"),
        embed("residual_block", folder, f"--split={M0PLUS}=0,1", *options, name="halves"),
        embed("keras3_stream_gru", folder, "--stream", *options, name="steps"),
        BY_HAND,
    ]
    digits = model_file("keras3_classifier")
    kilonet("compile", digits, "--train=1", "--name=learner", "-o", folder / "l.hpp", *options)
    types = [f"{name}::Model<>" for name in ("view", "whole", "several", "halves", "steps")]
    types += ["halves::Group<1>", "learner::Trainer<>", f"ByHand<kilonet::{chain}>"]
    source = folder / "main.cpp"
    source.write_text(
        PROGRAM.replace("MODELS", "".join([*models, '#include "l.hpp"'])).replace(
            "CHECKS", ";".join(f'check<{name}>(); testing::print("|")' for name in types)
        )
    )
    toolchain = Toolchain("clang", None, "-O0")
    return toolchain.run(toolchain.build(source)).split("|")[:-1]


def test_inputs_and_outputs_stay_in_every_kind_of_model(tmp_path):
    assert claims(tmp_path, [], "Sequential") == [""] * 8


def test_without_that_each_kind_shares_their_room(tmp_path):
    assert all(claims(tmp_path, ["--keep-io=false"], "OverwritingSequential"))


@pytest.mark.parametrize(("option", "ram"), [("--keep-io", 8000), ("--keep-io=false", 4000)])
def test_the_output_costs_nothing_to_keep(tmp_path, option, ram):
    """Each layer works in place, so one buffer serves all but the input that stays."""
    layers = [node("Tanh", ["x"], ["t"]), node("Sigmoid", ["t"], ["y"])]
    model = saved(tmp_path / "net.onnx", graph(layers, [port("x", (1, 1000))]))
    report = json.loads(kilonet("inspect", model, "--json", option))
    assert report["scratch_bytes"] + report["port_bytes"] == ram
