"""Writes calls to a trainer as a script for trainer_script.hpp, and reads the answers."""

import numpy as np

from tests.toolchain import ROOT, kilonet

TRAINING = ROOT / "tests/fixtures/training"
COMMANDS = (
    "end configure forget run keep run_kept learn validate update counts tensors weights "
    "gradients differences"
).split()
OPTIMISERS = ["sgd", "momentum", "adam"]
LOSSES = ["mse", "mae", "binary", "categorical", "sparse"]
OK, NO_RUN, WRONG_TARGET, WRONG_OPTION, NOT_FINITE, NOT_PROBABILITIES = 0, *range(18, 23)


class Script:
    """Calls to the trainer of a model. Once played, `answers` has each command's in order."""

    def __init__(self, model, *options):
        self.model, self.options = model, options
        self.data, self.answers = b"", {}

    def call(self, command, *arguments):
        self.data += np.int32(COMMANDS.index(command)).tobytes()
        for argument in arguments:
            data = (np.int32(argument) if isinstance(argument, int) else argument).tobytes()
            self.data += data + bytes(-len(data) % 4)

    def aim(self, command, target, *before):
        """Call a command that takes a target: a class, or floats."""
        if isinstance(target, int):
            self.call(command, *before, -1, target)
        else:
            self.call(command, *before, np.size(target), np.asarray(target, np.float32))

    def learn(self, sample, target):
        self.call("run", sample)
        self.aim("learn", target)

    def configure(self, optimiser="sgd", loss="mse", batch=1, **more):
        """`numbers` are the rate, the momentum, the betas and epsilon."""
        more = {"logits": False, "sums": False, "numbers": [0.01, 0.9, 0.9, 0.999, 1e-7]} | more
        kinds = OPTIMISERS.index(optimiser), LOSSES.index(loss), more["logits"], more["sums"]
        self.call("configure", np.int32([*kinds, batch]), np.float32(more["numbers"]))

    def places_among(self, weights):
        """Find the first weights printed by value. Zeros are the biases that a converter adds."""
        places = {value: place for place, value in enumerate(weights)}
        assert len(places) == len(weights)
        return [places[value] for value in self["weights"][0] if value != 0]

    def __getitem__(self, command):
        return np.array(self.answers[command])


def play(toolchain, folder, scripts):
    """Build one program for all scripts, and fill in their answers."""
    parts, calls = ['#include "trainer_script.hpp"'], []
    for index, script in enumerate(scripts):
        name = f"net{index}"
        options = [*script.options, *(["--target", toolchain.core] if toolchain.core else [])]
        kilonet("compile", script.model, "-o", folder / f"{name}.hpp", "--name", name, *options)
        words = ",".join(map(str, np.frombuffer(script.data, np.uint32)))
        parts.append(f"""
            #include "{name}.hpp"
            namespace {name} {{
            testing::Player<Trainer<>> player;
            constexpr std::uint32_t kScript[] = {{{words},0}};
            }}
        """)
        calls.append(f'{name}::player.play({name}::kScript); testing::print("next\\n");')
    source = folder / "main.cpp"
    source.write_text("\n".join(parts) + f"int firmware_main() {{ {''.join(calls)} return 0; }}")
    printed = toolchain.run(toolchain.build(source))
    for script, lines in zip(scripts, printed.split("next\n")[:-1], strict=True):
        script.answers = {}
        for line in lines.splitlines():
            floats = np.frombuffer(bytes.fromhex(line), np.float32)
            script.answers.setdefault(COMMANDS[int(floats[0])], []).append(floats[1:])
