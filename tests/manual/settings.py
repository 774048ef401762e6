"""What the manual's examples take for granted: the files that they name, and the code around."""

import shutil
import wave

import numpy as np

from tests.product.tiny_onnx import graph, node, port, saved
from tests.toolchain import ROOT, model_file

DIGITS = ROOT / "examples/digits/digits.tflite"
MODELS = {
    "kws.tflite": DIGITS,
    "kws_v2.tflite": DIGITS,
    "net.tflite": DIGITS,
    "model.tflite": model_file("keras3_stream_gru"),  # The content tells the format.
    "model.keras": model_file("keras3_stream_gru"),
    "model.h5": model_file("keras3_stream_gru"),
    "gru.keras": model_file("keras3_stream_gru"),
    "mnist.circle": model_file("circle_layers"),
    "listener.tflite": ROOT / "examples/keywords/keywords.tflite",
}


def write_files(folder):
    for name, source in MODELS.items():
        shutil.copyfile(source, folder / name)
    (folder / "tools").symlink_to(ROOT / "tools")
    sums = [node("Add", ["x", "h"], ["embedding"], name="embedding")]
    sums += [node("Mul", ["embedding", "c"], ["y"])]
    sums += [node("Tanh", ["y"], ["h_next"]), node("Sigmoid", ["y"], ["c_next"])]
    ports = [list(map(port, names.split())) for names in ("x h c", "y h_next c_next")]
    saved(folder / "vad.onnx", graph(sums, *ports))
    layers = [node("MatMul", ["x", "w"], ["e"], name="embedding"), node("Softmax", ["e"], ["y"])]
    random = np.random.default_rng(0)
    saved(folder / "model.onnx", graph(layers, [port("x", (1, 64))], w=random.random((64, 4), "f")))

    pictures, windows, labels = (
        random.random((30, 64), "f"),
        random.random((30, 12)),
        np.arange(30) % 3,
    )
    np.save(folder / "in.npy", pictures)
    for name in ("owner.npz", "samples.npz"):
        np.savez(folder / name, x=pictures, y=labels)
    for name in ("train.npz", "test.npz"):
        np.savez(folder / name, x=windows, y=labels)
    for name in ("samples.csv", "train.csv", "test.csv"):
        np.savetxt(
            folder / name,
            np.c_[windows, labels],
            "%g",
            ",",
            header="v," * 12 + "label",
            comments="",
        )
    (folder / "recordings").mkdir()
    with wave.open(str(folder / "recordings/noise.wav"), "wb") as sound:
        sound.setparams((1, 2, 16000, 0, "NONE", ""))
        sound.writeframes(random.integers(-999, 999, 4000, np.int16).tobytes())


NET = "kilonet compile model.onnx -o net.hpp --name net"
KWS = "kilonet compile kws.tflite -o kws.hpp"
LEARN = "kilonet train kws.tflite --train 1 --data owner.npz --epochs 1 --checkpoint learnt.bin"

# Commands that come before a page's own.
BEFORE = {
    "audio": """
        kilonet compile listener.tflite -o net.hpp --name net --stream
        kilonet compile listener.tflite -o whole.hpp --name whole
    """,
    "checkpoints": f"{KWS} --train 1",
    "firmware": KWS,
    "memory": "for n in wake command kws; do kilonet compile kws.tflite -o $n.hpp --name $n; done",
    "profiling": NET,
    "state": "kilonet compile listener.tflite -o net.hpp --name net --stream",
    "training": LEARN,
}

FLOATS = "float features[1024], window[1024], values[1024], column[1024];"
MAILBOX = '#include "kws.hpp"\nstatic kilonet::Mailbox mailbox;'
PCM = '#include "audio.hpp"\nshort pcm[1000]; int count = 1000;'
KERNEL = """
    #include "kws.hpp"
    alignas(8) kilonet::Byte local[4096], staging[64];
    kilonet::PlainCopy dma;
    int slices = 0;
    const auto kernel = [](const kilonet::OpenLayer&) { ++slices; return kilonet::Status::kOk; };
    struct Driver {
      static constexpr bool takes(const kilonet::OpenLayer&) { return true; }
      static kilonet::Status run(const kilonet::OpenLayer& layer) { STATEMENTS }
    };
    kws::Model<kilonet::Accelerator<Driver>> model;
    int example() { return model.run() != kilonet::Status::kOk || slices == 0; }
"""
FLASH = """
    #include "kws.hpp"
    #define CY_SECTION(name) __attribute__((section(name)))
    enum { CY_FLASH_DRV_SUCCESS };
    int Cy_Flash_WriteRow(uintptr_t, const uint32_t*) { return CY_FLASH_DRV_SUCCESS; }
    kws::Trainer<> trainer;
"""
RUNS = "model.run() == kilonet::Status::kOk"


def around(before="", holds="1", between=""):
    """A program whose example() gives 0 if the condition holds after a block's statements."""
    example = f"int example(void) {{\nSTATEMENTS\nreturn !({holds}); }}"
    return f"{before}\nDECLARATIONS\n{between}\n{example}"


def using(name, more=""):
    return f'#include "{name}.hpp"\n{more}'


# For each block of C or C++ on a page, in order.
PROGRAMS = {
    "README": [around(FLOATS, "score > 0")],
    "accelerators": [
        around(
            using("kws", "struct Device { int calls = 0; } device;"),
            f"{RUNS} && device.calls == 2",
            "kilonet::Status Driver::run(Device& d, const kilonet::OpenLayer&)"
            "{ ++d.calls; return {}; }",
        ),
        KERNEL,
        around(using("net", "using QspiDma = kilonet::PlainCopy;"), RUNS),
    ],
    "audio": [
        around(using("net", PCM), "sizeof features < 6144"),
        around(using("whole", f"{PCM} namespace net = whole; net::Model<> model;"), RUNS),
        around("#include <kilonet/signal.hpp>", "kAudio.bands == 40"),
        around(
            using("net", f"{PCM} namespace signal = kilonet::signal; net::Model<> model;"),
            "keyword == signal::kNothing",
        ),
    ],
    "by-hand": [around(holds=RUNS)],
    "c-interface": [around(FLOATS, "scores[0] + scores[1] + scores[8] > 0")],
    "checkpoints": [around(FLASH, "trainer.load(storage) == kilonet::Status::kNoCheckpoint")],
    "firmware": [
        around(f"#include <algorithm>\n{FLOATS}", "classify(features) < 10"),
        around(using("kws", "kws::Model<> model;")),
    ],
    "first-model": [around(FLOATS, "first_score(window) > 0")],
    "memory": [
        around(using("wake", using("command")), "wake_model.run() == command_model.run()"),
        around(
            using("wake", "alignas(8) char memory[4096]; int size = 4096; void log(size_t) {}"),
            RUNS,
        ),
        around(
            using(
                "kws",
                "#include <array>\nkws::Model<> model; std::int8_t pointer[64]; size_t count = 64;",
            )
        ),
    ],
    "ml-inference": [around("#include <stdlib.h>\nshort input[12], output[3];", "error == 0")],
    "nnfw": [
        around(
            """#include <stdio.h>
            #include <kilonet/compat/onert-micro.h>
            nnfw_train_info info = {.learning_rate = 0.01f, .batch_size = 1,
              .opt = NNFW_TRAIN_OPTIMIZER_SGD};
            float pictures[96], labels[4] = {1}, loss;""",
            "loss > 0",
        )
    ],
    "pipelines": [
        around(MAILBOX, "status == Status::kNoAnswer"),
        around(MAILBOX, "(on_doorbell(), true)"),
        around(using("kws", "using namespace kilonet;"), "back.connect() == Status::kOk"),
        around(
            using("kws", "using namespace kilonet; Pipeline<kws::Model<>> pipeline; int lines = 0;")
            + "const TextSink sink = {[](void*, const char*) { ++lines; }};",
            "lines > 0",
        ),
    ],
    "profiling": [
        around(
            using("net", f"{FLOATS} int lines; void uart_write(const char*) {{ ++lines; }}")
            + "float* next_frame() { return values; }",
            "lines == 3",
        ),
        around(
            using("net", "unsigned ticks; unsigned read_timer() { return ++ticks; }"),
            f"{RUNS} && ticks > 0",
        ),
        around(
            using("net", "void* context; int logged; void log(const char*, float) { ++logged; }"),
            f"{RUNS} && logged == 8",
        ),
        around(using("net"), "embedding"),
        around(using("net", f"{FLOATS} int fed; void feed_watchdog() {{ ++fed; }}"), "fed == 2"),
    ],
    "self-test": [around("void uart_write(const char* line) { (void)line; }", "wrong == 0")],
    "state": [
        around(
            using("net", f"{FLOATS} net::Model<> model; template <typename T> void act_on(T) {{}}")
        ),
        around(
            using("gru", "gru::Model<> model;"),
            "model.restore_state(saved) == kilonet::Status::kOk",
        ),
    ],
    "tflite-micro": [
        around("#include <algorithm>\nsigned char features[64];", "scores != nullptr")
    ],
    "training": [
        around(
            f"#include <kilonet/train/file_storage.hpp>\n{FLOATS} int label = 3;"
            'kilonet::FileStorage storage("new.bin");',
            "trainer.pending() == 1",
        )
    ],
    "updates": [
        around(
            using("kws", "#include <cstdio>\nkws::Model<> model; alignas(8) char file[20000];")
            + 'size_t size = fread(file, 1, sizeof file, fopen("kws_v2.weights", "rb"));',
            "model.load(file, size) == kilonet::Status::kOk",
        )
    ],
}
