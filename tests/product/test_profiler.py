"""The profiler policy, its text and its clocks."""

import pytest

from tests.toolchain import M0PLUS, M4, Toolchain, kilonet, model_file, run_on_qemu, succeed

# Each layer takes the next of `times` on a clock of 16 bits, which wraps during the first.
SCRIPT = """
    #include <cstdio>
    #include "net.hpp"
    using kilonet::ProfileMode;
    const std::uint32_t times[] = {100, 7, 301, 7, 50, 9, 1000, 1, 60, 2};
    std::uint32_t readings = 0, count = 65500;
    struct Scripted : kilonet::ClockDefaults {
      static constexpr int kBits = 16;
      static std::uint32_t now() {
        if (readings++ % 2 == 1) count += times[readings / 2 - 1];
        return count % 65536;
      }
    };
    net::Model<kilonet::Profiler<Scripted>, kilonet::Taps> model;
    void run(ProfileMode mode) { model.set_profile_mode(mode); model.run(); }
    int firmware_main() {
      const kilonet::TextSink sink = {[](void*, const char* text) { std::fputs(text, stdout); }};
      model.set_profile_text(sink);
      // Neither a tap's time nor its change of mode touches the frame under way.
      model.set_tap([](void*, const kilonet::LayerOutput&) {
        count += 500;
        model.set_profile_mode(ProfileMode::kOff);
      });
      model.run();
      run(ProfileMode::kOff);
      run(ProfileMode::kLayersEachFrame);
      run(ProfileMode::kModelEachFrame);
      run(ProfileMode::kModel);
      model.print_profile();
      model.clear_profile();
      model.print_profile();
      run(ProfileMode::kModelEachFrame);
      kilonet::TextLine line({sink.callback, nullptr, "a\\nb"});
      for (int i = 0; i < 30; ++i) line << 4294967295U;
      return 0;
    }
"""
SCRIPT_TEXT = f"""\
Frame 2, layer 0: 301 cycles (gru)
Frame 2, layer 1: 7 cycles (dense)
Frame 2, model: 308 cycles
Frame 3, model: 59 cycles
Layer 0: average 201 cycles, peak 301 in frame 2, frames 2 (gru)
Layer 1: average 7 cycles, peak 7 in frame 0, frames 2 (dense)
Model: average 369 cycles, peak 1001 in frame 4, frames 4
Model: not measured
Frame 0, model: 62 cycles
a?b{"4294967295" * 30}
"""

# The cycle counter wraps during each measured run.
COST = """
    #include "board.hpp"
    #include "net.hpp"
    net::Model<POLICIES> model;
    [[gnu::noinline]] void run() { model.run(); asm volatile("" : : "r"(&model) : "memory"); }
    template <typename Model> auto report(Model& timed, int) -> decltype(void(timed.timing())) {
      std::uint32_t sum = 0;
      for (int i = 0; i < Model::kLayerCount; ++i) sum += timed.timing(i).last;
      board::print("sum", sum);
      board::print("layers", Model::kLayerCount);
    }
    template <typename Model> void report(Model&, long) {
      board::print("added", sizeof(Model) - Model::kScratchBytes - Model::kPortBytes);
    }
    int firmware_main() {
      run();
      board::detail::device_register(0xE000'1004) = ~5000U;
      const std::uint32_t start = board::cycles();
      run();
      board::print("cycles", board::cycles() - start);
      report(model, 0);
      return 0;
    }
"""

SYSTICK = """
    #include <kilonet/profile/clocks.hpp>
    #include "board.hpp"
    using Clock = kilonet::SysTickClock;
    using board::detail::device_register;
    extern "C" void systick_handler() { Clock::tick(); }
    [[gnu::noinline]] std::uint32_t time_of(int turns) {
      Clock::start();
      const std::uint32_t since = Clock::now();
      for (int i = 0; i < turns; ++i) asm volatile("nop");
      return Clock::now() - since;
    }
    void set_timer(std::uint32_t period, std::uint32_t control) {
      device_register(0xE000'E014) = period - 1;
      device_register(0xE000'E018) = 0;
      device_register(0xE000'E010) = control;
    }
    int firmware_main() { MAIN; return 0; }
"""


def build(folder, toolchain, code, **options):
    source = folder / "main.cpp"
    source.write_text(code)
    return toolchain.build(source, **options)


def figures(printed):
    return {name: int(value) for name, value in (line.split("=") for line in printed.split())}


def test_statistics_modes_and_text(tmp_path):
    model = model_file("keras3_stream_gru")
    kilonet("compile", model, "--stream", "--name=net", "-o", tmp_path / "net.hpp")
    toolchain = Toolchain("gcc", None, "-O0")
    assert toolchain.run(build(tmp_path, toolchain, SCRIPT)) == SCRIPT_TEXT


def test_what_the_profiler_costs(tmp_path):
    kilonet("compile", model_file("residual_block"), "--name=net", "-o", tmp_path / "net.hpp")
    toolchain = Toolchain("gcc", M4)

    def measure(policies):
        program = build(tmp_path, toolchain, COST.replace("POLICIES", policies))
        symbols = succeed("arm-none-eabi-nm", "-C", program).stdout
        return figures(toolchain.run(program, "--ideal-flash")), symbols

    plain, symbols = measure("")
    assert plain["added"] == 0
    assert not any(word in symbols for word in ["Profile", "Clock", "kStep", "LayerTable"])
    timed, symbols = measure("kilonet::Profiler<>")
    assert "Profiler" in symbols
    assert " B model\n" in symbols
    assert timed["sum"] == pytest.approx(plain["cycles"], rel=0.01)
    assert 0 < timed["cycles"] - plain["cycles"] < 100 * timed["layers"]


def test_systick_with_no_interrupt(tmp_path):
    main = """
        const std::uint32_t start = board::cycles();
        const std::uint32_t own = time_of(20000);
        board::print("counter", board::cycles() - start);
        board::print("own", own);
        board::print("lost_alone", Clock::lost_time());
        set_timer(1000, 5);
        std::uint32_t least = ~0U, most = 0;
        for (int i = 0; i < 40; ++i) {
          const std::uint32_t time = time_of(100 + i % 2);
          least = time < least ? time : least;
          most = time > most ? time : most;
        }
        board::print("least", least);
        board::print("most", most);
        board::print("period", device_register(0xE000'E014) + 1);
        board::print("lost_shared", Clock::lost_time())
    """
    toolchain = Toolchain("gcc", M0PLUS)
    program = build(tmp_path, toolchain, SYSTICK.replace("MAIN", main))
    got = figures(toolchain.run(program, "--ideal-flash"))
    assert got["own"] == pytest.approx(got["counter"], rel=0.01)
    assert 400 < got["least"] <= got["most"] < got["least"] + 100
    assert (got["period"], got["lost_alone"], got["lost_shared"]) == (1000, 0, 1)


@pytest.mark.parametrize("taken_before", [False, True])
def test_systick_leaves_a_kernel_its_flag_and_its_stopped_timer(tmp_path, taken_before):
    """As Zephyr does, the kernel learns of a wrap from COUNTFLAG, with its interrupt held off."""
    main = f"""
        if ({int(taken_before)}) time_of(1);
        asm volatile("cpsid i");
        set_timer(5000, 7);
        std::uint32_t wraps = 0;
        const std::uint32_t start = board::cycles();
        while (board::cycles() - start < 100'100) {{
          time_of(100);
          wraps += device_register(0xE000'E010) >> 16 & 1;
        }}
        board::print("wraps", wraps);
        device_register(0xE000'E010) = 6;
        const std::uint32_t value = device_register(0xE000'E018);
        time_of(100);
        board::print("moved", device_register(0xE000'E018) != value);
        board::print("control", device_register(0xE000'E010) & 7);
        board::print("period", device_register(0xE000'E014) + 1)
    """
    toolchain = Toolchain("gcc", M0PLUS)
    got = figures(toolchain.run(build(tmp_path, toolchain, SYSTICK.replace("MAIN", main))))
    assert got == {"wraps": 20, "moved": 0, "control": 6, "period": 5000}


def test_systick_never_runs_backwards_when_a_kernel_shortens_its_period(tmp_path):
    main = """
        set_timer(1'000'000, 7);
        time_of(20000);
        const std::uint32_t since = Clock::now();
        set_timer(5000, 7);
        board::print("ticks", Clock::now() - since);
        board::print("lost", Clock::lost_time())
    """
    toolchain = Toolchain("gcc", M0PLUS)
    got = figures(toolchain.run(build(tmp_path, toolchain, SYSTICK.replace("MAIN", main))))
    assert got["ticks"] < 200
    assert got["lost"] == 1


def test_systick_takes_a_timer_that_a_boot_loader_left_off(tmp_path):
    main = """
        set_timer(1000, 4);
        board::print("own", time_of(20000));
        board::print("lost", Clock::lost_time())
    """
    toolchain = Toolchain("gcc", M0PLUS)
    got = figures(toolchain.run(build(tmp_path, toolchain, SYSTICK.replace("MAIN", main))))
    assert got["own"] > 3 * 20000
    assert got["lost"] == 0


def test_a_cycle_counter_that_stands_still_is_noticed(tmp_path):
    main = 'kilonet::DwtClock::start(); board::print("lost", kilonet::DwtClock::lost_time())'
    toolchain = Toolchain("gcc", M4)
    code = SYSTICK.replace("MAIN", main)
    assert toolchain.run(build(tmp_path, toolchain, code)) == "lost=0\n"
    assert run_on_qemu(build(tmp_path, toolchain, code, script="mps2_an386.ld")) == "lost=1\n"


def test_systick_counts_many_periods_with_its_interrupt(tmp_path):
    main = """
        board::print("whole", time_of(100000));
        set_timer(5000, 7);
        board::print("ticking", time_of(100000));
        board::print("lost", Clock::lost_time())
    """
    code = SYSTICK.replace("MAIN", main)
    got = figures(run_on_qemu(build(tmp_path, Toolchain("gcc", M4), code, script="mps2_an386.ld")))
    assert got["whole"] > 20 * 5000
    assert got["ticking"] == pytest.approx(got["whole"], rel=0.005)
    assert got["lost"] == 0
